import type { Identity } from "../spec/identity.js";
import type { Operation } from "../base/operation.js";
import type { CompanyNetwork } from "../node/environment.js";
import type { ClusterSpec } from "../spec/cluster.js";
import type { DriverName } from "../spec/drivers.js";
import type { Sources } from "../base/outbound.js";
import type { Driver } from "./driver.js";
import type { Machine, Reach } from "../spec/machine.js";

export interface Application {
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

export type Whereabouts = Pick<Identity, "clusterId" | "driver" | "engine">;

export interface SiteCluster {
  readonly identity: Identity;
  readonly version: string;
  readonly sources: Sources;
  readonly timeoutSeconds: number;
  readonly company: CompanyNetwork;
  readonly nodeImage?: string;
}

/** A kind of place for a cluster's hosts. */
export interface Site {
  /** Chooses the subnets and the API's address of a new cluster. */
  reserve(application: Application, operation: Operation): Promise<Reservation>;
  open(cluster: SiteCluster, reach: Reach, operation: Operation): Promise<Driver>;
  /** Whether it is certain that none of the cluster's hosts is left. */
  isLost(identity: Whereabouts, operation: Operation): Promise<boolean>;
  removeHosts(identity: Identity, reach: Reach, timeoutSeconds: number, operation: Operation): Promise<void>;
  /** Also gives up the reservation, and sweeps what a failed or killed creation has left. */
  removeEverything(identity: Identity, operation: Operation): Promise<void>;
}

const engine = async (): Promise<Site> => (await import("./docker/factory.js")).site;
const machines = async (): Promise<Site> => (await import("./machines/factory.js")).site;

const SITES: Record<DriverName, () => Promise<Site>> = {
  docker: engine,
  podman: engine,
  ssh: machines,
  local: machines,
  qemu: async () => (await import("./qemu/factory.js")).site,
};

/** With no driver named, whichever engine is found. */
export const siteOf = (driver: DriverName = "docker"): Promise<Site> => SITES[driver]();
