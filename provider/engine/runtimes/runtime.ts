import type { ArchiveEntry } from "../archive.js";
import type { Sources } from "../spec/sources.js";

/** What preparing a host and kubeadm need to know about a container runtime. */
export interface Runtime {
  readonly unit: string;
  readonly socket: string;
  readonly packages: readonly string[];
  configuration(pauseImage: string): ArchiveEntry[];
  /** Files that send pulls to mirrors, with no restart. */
  mirrors(mirrors: Sources["images"]): ArchiveEntry[];
}
