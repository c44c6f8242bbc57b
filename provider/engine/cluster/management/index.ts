// The verbs for clusters that are found by name, with no program and no state at hand.
// A request that names no cluster is for the only one there is.
import { lazy } from "../../base/lazy.js";

export type { PowerRequest } from "./power.js";

export const list = lazy(async () => (await import("./find.js")).listClusters);
/** An administrator's, as YAML. */
export const getKubeconfig = lazy(async () => (await import("./kubeconfig.js")).getKubeconfig);
/** Adds the cluster to a kubeconfig file, as its current context. */
export const mergeKubeconfig = lazy(async () => (await import("./kubeconfig.js")).mergeKubeconfig);
/** Stops, pauses or starts a cluster. A start ends when the cluster is usable. */
export const setPower = lazy(async () => (await import("./power.js")).setPower);
/** Loads images on the nodes that lack them. */
export const loadImages = lazy(async () => (await import("./load-images.js")).loadImages);
/** Runs a command on a node, on this process's own streams, and gives its exit code. */
export const runShell = lazy(async () => (await import("./shell.js")).runShell);
/** Writes a cluster's logs to an archive, without secrets. */
export const collectLogs = lazy(async () => (await import("./logs/collect.js")).collectLogs);
/** Changes nothing. */
export const findGarbage = lazy(async () => (await import("./garbage.js")).findGarbage);
/** Goes on past an item that cannot be removed, and then fails. */
export const removeGarbage = lazy(async () => (await import("./garbage.js")).removeGarbage);
/** Checks that this machine can run clusters, and can reach the download sources. */
export const runChecks = lazy(async () => (await import("./doctor.js")).runChecks);
