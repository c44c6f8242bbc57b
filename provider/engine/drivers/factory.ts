import type { Operation } from "../base/operation.js";
import type { Sources } from "../base/outbound.js";
import type { ProxyAndCa } from "../node/environment.js";
import type { ClusterSpec } from "../spec/cluster.js";
import type { Identity } from "../spec/identity.js";
import type { KnownMachines, Machine } from "../spec/machine.js";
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
  "driver" | "engine" | "machines" | "nodeSubnet" | "podSubnet" | "serviceSubnet" | "listenAddress" | "port"
>;

export type ClusterLocation = Pick<Identity, "clusterId" | "driver" | "engine">;

export interface DriverCluster {
  readonly identity: Identity;
  readonly version: string;
  readonly sources: Sources;
  readonly timeoutSeconds: number;
  readonly proxyAndCa: ProxyAndCa;
  readonly nodeImage?: string;
}

/** A kind of place for a cluster's hosts. */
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
  /** Also gives up the reservation, and sweeps what a failed or killed creation has left. */
  removeEverything(identity: Identity, operation: Operation): Promise<void>;
}
