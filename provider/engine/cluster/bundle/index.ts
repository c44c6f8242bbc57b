// The verb for bundles, from which clusters are made with no network.
import { lazy } from "../../base/lazy.js";

export type { BundleRequest, PreviewedCluster } from "./request.js";

/** Downloads all that some clusters and their addons need into one file. */
export const create = lazy(async () => (await import("./create.js")).createBundle);
