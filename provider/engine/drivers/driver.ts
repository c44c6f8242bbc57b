import type { Readable } from "node:stream";
import type { ArchiveEntry } from "../base/archive.js";
import type { Operation } from "../base/operation.js";
import type { Mount } from "../spec/mounts.js";
import type { Role } from "../spec/node.js";
import type { Limits } from "../spec/node-values.js";
import type { Binding } from "../spec/ports.js";
import type { Host } from "../transport/host.js";

/** `missing` is a host that is ours, but not whole: a node's volume with no container, or a machine half taken. */
export type Power = "running" | "paused" | "stopped" | "missing" | "unreachable";

/** What a host is given when it starts. */
export interface HostOptions {
  readonly limits: Limits;
  readonly mounts: readonly Mount[];
  readonly gpus?: readonly string[];
}

export interface HostRequest extends HostOptions {
  readonly name: string;
  readonly role: Role;
  /** The resource that declares it. */
  readonly owner: string;
}

export interface HostState extends HostRequest {
  /** The primary first. */
  readonly addresses: readonly [string, ...string[]];
  readonly power: Power;
  /** The ready image that its container was made from. */
  readonly image?: string;
  /** The key of its machine, when that is one of the user's. */
  readonly machine?: string;
}

export interface Backend {
  readonly name: string;
  readonly address: string;
}

export interface GatewayState {
  readonly power: Power;
  /** Known while it runs. */
  readonly backends?: readonly Backend[];
}

/** A program that runs beside the nodes, from the packages that they have. */
export interface SidecarRequest {
  readonly name: string;
  readonly fingerprint: string;
  readonly command: readonly string[];
  readonly files: readonly ArchiveEntry[];
  readonly bindings?: readonly (Binding & { readonly port: number })[];
  /** Another name for it on the cluster's network. */
  readonly alias?: string;
  /** A folder that outlives its container. With `cacheOf`, all clusters share it, and it outlives them too. */
  readonly data?: { readonly path: string; readonly cacheOf?: string };
}

export interface SidecarState {
  readonly name: string;
  readonly power: Power;
  readonly fingerprint?: string;
}

/** The hosts, the gateway and the sidecars of one cluster. It sees no others, and every method is safe to call twice. */
export interface Driver {
  hosts(): Promise<HostState[]>;
  gateway(signal: AbortSignal): Promise<GatewayState>;
  sidecars(): Promise<SidecarState[]>;
  host(name: string): Host;

  /** Checks all the hosts that are not ours to make, before any is changed. */
  admit?(operation: Operation): Promise<void>;
  /** Does the slow work that a new gateway needs, or new hosts too. It has no time limit, as it downloads. */
  prepare(forHosts: boolean, operation: Operation): Promise<void>;
  /** Gives hosts the programs and images of another version, beside those that they run. */
  stage(hosts: readonly Pick<HostState, "name" | "role">[], version: string, operation: Operation): Promise<void>;
  /** Returns once the host takes commands and any runtime that it came with serves, as does `start`. */
  create(request: HostRequest, operation: Operation): Promise<void>;
  /** Starts, resumes or makes again a host whose data exists. */
  start(name: string, operation: Operation, hostOptions?: HostOptions): Promise<void>;
  /** Restarts a host with other fittings, and the same data. */
  recreate(name: string, hostOptions: HostOptions, operation: Operation): Promise<void>;
  limit(name: string, limits: Limits): Promise<void>;
  /** Leaves the gateway running, in front of `backends`. */
  configureGateway(backends: readonly Backend[], operation: Operation): Promise<void>;

  /** Starts it anew, in place of any of that name. */
  runSidecar(request: SidecarRequest): Promise<void>;

  /** A mark of the content of an image that the engine has. Throws for one that nodes could not run. */
  imageId(name: string): Promise<string | undefined>;
  exportImage(name: string, signal: AbortSignal): Promise<Readable>;

  // These take the name of the gateway or a sidecar too.
  /** Undoes `stop` or `pause`, and waits for nothing. */
  resume(name: string): Promise<void>;
  stop(name: string): Promise<void>;
  pause(name: string): Promise<void>;
  remove(name: string): Promise<void>;
}
