import type { Backend } from "../gateway/haproxy.js";
import type { Operation } from "../operation.js";
import type { Role } from "../spec/node.js";
import type { Host } from "./host.js";

/** `missing` is a host whose data is there, but not the container that runs it. */
export type Power = "running" | "paused" | "stopped" | "missing";

export interface Limits {
  readonly cpus?: number;
  /** In bytes. */
  readonly memory?: number;
}

export interface HostRequest {
  readonly name: string;
  readonly role: Role;
  /** The resource that declares it. */
  readonly owner: string;
  readonly limits: Limits;
}

export interface HostState extends HostRequest {
  /** The primary first. */
  readonly addresses: readonly [string, ...string[]];
  readonly power: Power;
}

export interface GatewayState {
  readonly power: Power;
  /** Known while it runs. */
  readonly backends?: readonly Backend[];
}

/** The hosts and the gateway of one cluster. It sees no others, and every method is safe to call twice. */
export interface Driver {
  hosts(): Promise<HostState[]>;
  gateway(signal: AbortSignal): Promise<GatewayState>;
  host(name: string): Host;

  /** Does the slow work that a new gateway needs, or new hosts too. It has no time limit, as it downloads. */
  prepare(forHosts: boolean, operation: Operation): Promise<void>;
  /** Returns once the host's container runtime serves, as does `start`. */
  create(request: HostRequest, operation: Operation): Promise<void>;
  /** Starts, resumes or makes again a host whose data exists. */
  start(name: string, operation: Operation): Promise<void>;
  limit(name: string, limits: Limits): Promise<void>;
  /** Leaves the gateway running, in front of `backends`. */
  configureGateway(backends: readonly Backend[], operation: Operation): Promise<void>;

  // These take the gateway's name too.
  stop(name: string): Promise<void>;
  pause(name: string): Promise<void>;
  remove(name: string): Promise<void>;
}
