import type { ArchiveEntry } from "../base/archive.js";
import type { Operation } from "../base/operation.js";
import type { Mount } from "../spec/mounts.js";
import type { Role } from "../spec/node.js";
import type { Limits } from "../spec/node-values.js";
import type { Binding } from "../spec/ports.js";
import type { Host } from "../transport/host.js";

/** `missing` is a host that is ours, but incomplete: a node's volume with no container, or a machine half claimed. */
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
  /** Its container's image has Debian's containerd, which is 1.7. */
  readonly hasPackagedContainerd?: boolean;
  /** The network of the user's that it has joined. */
  readonly network?: string;
  /** The key of its machine, when that is one of the user's. */
  readonly machine?: string;
}

export interface Backend {
  readonly name: string;
  readonly address: string;
}

export interface EndpointState {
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

/** What leads the API's one address to the control planes: a load balancer, or a virtual IP. */
export interface ApiEndpoint {
  /** Set when it runs apart from the nodes. The driver then stops, pauses, resumes and removes it by this name. */
  readonly name?: string;
  observe(signal: AbortSignal): Promise<EndpointState>;
  /** Leaves it running, in front of `backends`. */
  configure(backends: readonly Backend[], operation: Operation): Promise<void>;
}

/** The driver runs commands in a sidecar, and stops, pauses, resumes and removes it, by its name. */
export interface Sidecars {
  list(): Promise<SidecarState[]>;
  /** Starts it anew, in place of any of that name. */
  run(request: SidecarRequest): Promise<void>;
}

/** The hosts of one cluster. It sees no others, and every method is safe to call twice. */
export interface Driver {
  hosts(): Promise<HostState[]>;
  host(name: string): Host;
  /** Returns once the host takes commands and any runtime that it came with serves, as does `start`. */
  create(request: HostRequest, operation: Operation): Promise<void>;
  /** Starts, resumes or makes again a host whose data exists. */
  start(name: string, operation: Operation, hostOptions?: HostOptions): Promise<void>;
  stop(name: string): Promise<void>;
  /** Deletes its data too. */
  remove(name: string): Promise<void>;

  // The rest are optional capabilities. A driver's traits refuse the arguments that need one that it lacks.

  /** Without it, the API's address is that of the one control plane. */
  readonly endpoint?: ApiEndpoint;
  readonly sidecars?: Sidecars;
  /** Checks all the hosts that the user brings, before any is changed. */
  preflight?(operation: Operation): Promise<void>;
  /** Does the slow work that a new endpoint or sidecar needs, or new hosts too. It may download for long. */
  prepare?(forHosts: boolean, operation: Operation): Promise<void>;
  /** Restarts a host with other options, and the same data. */
  recreate?(name: string, hostOptions: HostOptions, operation: Operation): Promise<void>;
  /** Changes the limits of a host that runs. With or without it, the kubelet reserves what is over them. */
  setLimits?(name: string, limits: Limits): Promise<void>;
  /** Puts a host that runs on a network of the user's too, in place of the last one. */
  joinNetwork?(name: string, network: string | undefined): Promise<void>;
  pause?(name: string): Promise<void>;
  /** A quicker `start`, which only undoes `stop` or `pause`, and waits for nothing. */
  resume?(name: string): Promise<void>;
}
