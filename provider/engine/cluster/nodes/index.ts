// The verbs for a node that joins and leaves a cluster by itself. A cluster's state serves as its `cluster`.
import { lazy } from "../../base/lazy.js";

export const check = lazy(async () => (await import("./check.js")).check);
export const diff = lazy(async () => (await import("./diff.js")).diff);
export const create = lazy(async () => (await import("./update.js")).create);
export const update = lazy(async () => (await import("./update.js")).update);
export const refresh = lazy(async () => (await import("./refresh.js")).refresh);
export const destroy = lazy(async () => (await import("./destroy.js")).destroy);

// What its removal would do to the data of claims.
export const hasKubernetes = lazy(async () => (await import("./desired.js")).hasKubernetes);
export const guardRemoval = lazy(async () => (await import("./data-guard.js")).guardRemoval);
export const guardReplacement = lazy(async () => (await import("./data-guard.js")).guardReplacement);
