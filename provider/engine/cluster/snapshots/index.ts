// The verbs for snapshots of a cluster's data. Clusters are found by name, as in ../management/.
import { lazy } from "../../base/lazy.js";

/** Writes etcd, its keys and, if asked, the volumes to a new file. */
export const save = lazy(async () => (await import("./by-name.js")).save);
/** Replaces a cluster's data with a snapshot's, and waits until the cluster is usable. */
export const restore = lazy(async () => (await import("./by-name.js")).restore);
/** The snapshots in a folder, the oldest first. */
export const list = lazy(async () => (await import("./file.js")).listSnapshots);
