import { join } from "node:path";
import { EARLIER_VERSIONS, KUBERNETES_VERSION, testCache } from "../support/programs.js";

export const labCache = join(testCache, "lab");

/** Sockets and logs of the lab that is running. */
export const runFile = (name: string) => join(labCache, "run", name);

// The lab has a network namespace of its own, so these addresses clash with nothing.
export const MIRROR = "10.0.2.1";
export const GUEST = "10.0.2.2";
/** The lab's address on a second link, which it routes to the first. */
export const FAR_ROUTER = "10.0.3.1";
export const REGISTRY = `${MIRROR}:5000`;
/** The real registry, behind the front that makes it behave like a public one. */
export const REGISTRY_BACKEND = "127.0.0.1:4999";
export const FILES_PORT = 8000;

/** The releases that the mirror has. */
export const VERSIONS = [...EARLIER_VERSIONS, KUBERNETES_VERSION];

/** More real nodes than these, over all clusters, have shut build machines down. */
export const MOST_NODES = { "control-plane": 1, worker: 2 };

export const isInLab = () => process.env.LOCALCLUSTER_LAB === "1";

/** A folder of releases that no package source has: `crio/` and `github/`, in their sites' layouts. */
export const ownBuilds = () => process.env.LOCALCLUSTER_LAB_RELEASES;
