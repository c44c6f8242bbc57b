// What a driver offers so that its clusters can be found and managed with no program and no state at hand.
import type { Operation } from "../base/operation.js";
import type { Sources } from "../base/outbound.js";
import type { Identity, PublicIdentity } from "../spec/identity.js";
import type { KeyPair } from "../spec/user-files.js";
import type { Host } from "../transport/host.js";
import type { Power } from "./driver.js";
import type { Finding } from "./finding.js";

export interface FoundNode {
  readonly name: string;
  readonly role: string;
  readonly power: Power;
}

export interface ClusterKeys {
  readonly ca: KeyPair;
  readonly secretsKey: string;
  readonly version: string;
}

/** By the file's path in the archive of logs. */
export type LogReaders = Record<string, (signal: AbortSignal) => Promise<string>>;

export interface FoundCluster {
  readonly identity: PublicIdentity;
  readonly location: Pick<Identity, "driver" | "engine">;
  /** Control planes first. */
  readonly nodes: readonly FoundNode[];
  /** Works while the cluster is stopped too. Gives nothing when no control plane has them. */
  readKeys(): Promise<ClusterKeys | undefined>;
  host(name: string): Host;
  /** Runs a command on this process's own streams, and returns its exit code. */
  attach(node: string, argv: string[], env: string[], signal: AbortSignal): Promise<number>;
  /** For what can be read without entering a node. Each log is cut to its last `lines`. */
  logReaders(lines: number): Promise<LogReaders>;
}

export interface Garbage {
  readonly kind: "cluster" | "image" | "cache" | "download";
  readonly name: string;
  readonly bytes?: number;
}

export type Removable<T> = T & { remove(): Promise<unknown> };

/** A place that holds clusters, such as one container engine. */
export interface Platform {
  /** Completes "There is no cluster on …". */
  readonly description: string;
  /** A sentence for a user who expected other clusters here. */
  readonly advice: string;
  clusters(): Promise<FoundCluster[]>;
  /** Also those of which too little is left for `clusters` to find them. */
  removableClusters(): Promise<Removable<Pick<Identity, "clusterId" | "name">>[]>;
  /** What clusters share and none uses, in the order in which it can be removed. */
  unused(options: { caches: boolean }): Promise<Removable<Garbage>[]>;
}

export interface Management {
  connect(operation: Operation): Promise<Platform>;
  /** Checks that the platform can run clusters. One that cannot be reached is a finding, not an error. */
  check(sources: Sources, operation: Operation): Promise<Finding[]>;
}
