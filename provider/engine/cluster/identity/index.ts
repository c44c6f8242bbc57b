// The verbs for a cluster's identity: its name, keys, subnets and port, which are reserved before any host is made.
import { lazy } from "../../base/lazy.js";

export const check = lazy(async () => (await import("./check.js")).check);
export const diff = lazy(async () => (await import("./diff.js")).diff);
export const create = lazy(async () => (await import("./create.js")).create);
export const isLost = lazy(async () => (await import("../lifecycle.js")).isLost);
export const guardDeletion = lazy(async () => (await import("../data-guard.js")).guardCluster);
export const destroy = lazy(async () => (await import("../lifecycle.js")).removeEverything);
