import type { Readable } from "node:stream";
import type { Operation } from "../base/operation.js";
import type { Sources } from "../base/outbound.js";
import type { ProxyAndCa } from "../node/environment.js";
import type { ImageStore } from "../node/images/identify.js";
import type { Release } from "../sources/releases.js";
import type { ClusterSpec, HostPortRequest } from "../spec/cluster.js";
import type { Identity } from "../spec/identity.js";
import type { KnownMachines, Machine } from "../spec/machine.js";
import type { Mount } from "../spec/mounts.js";
import type { Driver } from "./driver.js";

export interface ReservationRequest {
  readonly clusterId: string;
  readonly name: string;
  /** Tells this resource's own leftovers from another stack's cluster. */
  readonly owner: string;
  readonly spec: ClusterSpec;
  readonly machines: readonly Machine[];
}

export type Reservation = Pick<
  Identity,
  | "driver"
  | "engine"
  | "machines"
  | "directory"
  | "nodeSubnet"
  | "podSubnet"
  | "serviceSubnet"
  | "listenAddress"
  | "port"
  | "gateway"
>;

export type ClusterLocation = Pick<Identity, "clusterId" | "driver" | "engine" | "directory">;

/** A cluster that exists, or only the `driver` argument of one that is yet to be made. */
export type DriverTarget = Partial<ClusterLocation>;

export interface DriverCluster {
  readonly identity: Identity;
  readonly version: string;
  readonly sources: Sources;
  readonly timeoutSeconds: number;
  readonly proxyAndCa: ProxyAndCa;
  readonly nodeImage?: string;
}

/** The images that the user has built or pulled. */
export interface LocalImages extends ImageStore {
  /** As `docker save` writes it. */
  exportImage(name: string, signal: AbortSignal): Promise<Readable>;
}

export interface LocatedMounts {
  /** With their sources as the driver takes them. */
  readonly located: Mount[];
  /** Why the driver could not mount them. */
  readonly problems: readonly string[];
}

/** What a driver does before a cluster exists, and after. Previews load it, so it loads its own code on demand. */
export interface DriverFactory {
  /** Chooses the subnets and the API's address of a new cluster. */
  reserve(request: ReservationRequest, operation: Operation): Promise<Reservation>;
  open(cluster: DriverCluster, knownMachines: KnownMachines, operation: Operation): Promise<Driver>;
  /** Whether it is certain that none of the cluster's hosts is left. */
  isLost(identity: ClusterLocation, operation: Operation): Promise<boolean>;
  removeHosts(
    identity: Identity,
    knownMachines: KnownMachines,
    timeoutSeconds: number,
    operation: Operation,
  ): Promise<void>;
  /** Also gives up the reservation, and removes what a failed or killed creation has left. */
  removeEverything(identity: Identity, operation: Operation): Promise<void>;

  // The rest are optional capabilities.

  /** For a driver that supports `mounts`. */
  locateMounts?(mounts: readonly Mount[], target: DriverTarget, operation: Operation): LocatedMounts;
  /** Throws for ports that something else than the cluster `name` holds. Passes when it cannot look. */
  checkPorts?(
    claims: readonly HostPortRequest[],
    name: string,
    target: DriverTarget,
    operation: Operation,
  ): Promise<void>;
  /** Throws when `reserve` would refuse any cluster. Passes when it cannot look. */
  checkRequirements?(target: DriverTarget, operation: Operation): Promise<void>;
  /** For each desired machine, the node of this cluster that it is, if any. Throws when that cannot be told. */
  recognise?(identity: Identity, knownMachines: KnownMachines, operation: Operation): Promise<(Machine | undefined)[]>;
  /** Whether the user's machine has an address that the nodes' firewalls have not been told of. */
  hasUserMoved?(identity: Identity, knownMachines: KnownMachines, operation: Operation): Promise<boolean>;
  /** Downloads the image that its hosts are made from, for a bundle. */
  downloadHostImage?(release: Release, operation: Operation): Promise<void>;
}
