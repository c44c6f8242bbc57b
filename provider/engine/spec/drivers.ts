// What the rest of the engine knows of each driver. It asks for a trait, and never compares a driver's name.

/** A container shares its engine's kernel. A driver makes a VM, and the user brings a machine. */
export type HostType = "container" | "vm" | "machine";

const OF_HOSTS_WE_MAKE = [
  "workers",
  "mounts",
  "state: paused",
  "networking.nodeSubnet",
  "apiServer.listenAddress",
  "apiServer.port",
] as const;
const OF_CONTAINERS = [
  "gpus",
  "gpus: ids",
  "ports",
  "addons.registry",
  "registries.cache",
  "nodeImage",
  "networking.network",
  "extraHosts: host-gateway",
] as const;
const OF_MACHINES = ["address", "disks", "firewall", "gpus"] as const;
const OF_REMOTE_MACHINES = ["ssh", "workers", "networking.vxlan", "apiServer.virtualIp", "apiServer.endpoint"] as const;

/** An argument, or a value of one, that only some drivers can honour. */
export type DriverArgument = (
  | typeof OF_HOSTS_WE_MAKE
  | typeof OF_CONTAINERS
  | typeof OF_MACHINES
  | typeof OF_REMOTE_MACHINES
)[number];

export interface DriverTraits {
  /** Absent when it has no hosts: its clusters are a control plane alone. */
  readonly hostType?: HostType;
  readonly supports: readonly DriverArgument[];
  /** It runs a load balancer in front of the API servers, on an address of its own in the nodes' subnet. */
  readonly hasLoadBalancer?: boolean;
  /** Its hosts are on the user's network. Routers may be between them, and their firewalls have to let the user in. */
  readonly isRemote?: boolean;
  /** Its one host is the machine that the user works on. */
  readonly isThisMachine?: boolean;
  /** Where a node reaches the user's machine. Without it, that is the user's address on the route to the node. */
  readonly usersAddress?: string;
}

/** The engine's machine, as nodes and pods know it. */
export const MACHINE_NAME = "host.localcluster.internal";

/** Those that Docker or Podman comes with. */
export const BUILT_IN_NETWORKS: readonly string[] = ["bridge", "podman", "host", "none"];

const ON_AN_ENGINE: DriverTraits = {
  hostType: "container",
  supports: [...OF_HOSTS_WE_MAKE, ...OF_CONTAINERS],
  hasLoadBalancer: true,
  usersAddress: MACHINE_NAME,
};

const TRAITS = {
  docker: ON_AN_ENGINE,
  podman: ON_AN_ENGINE,
  ssh: { hostType: "machine", supports: [...OF_MACHINES, ...OF_REMOTE_MACHINES], isRemote: true },
  local: { hostType: "machine", supports: OF_MACHINES, isThisMachine: true, usersAddress: "127.0.0.1" },
  // The address is the same in every user-mode network of QEMU's.
  qemu: { hostType: "vm", supports: [...OF_HOSTS_WE_MAKE, "firewall"], usersAddress: "10.0.2.2" },
  process: { supports: ["apiServer.port"] },
} satisfies Record<string, DriverTraits>;

export type DriverName = keyof typeof TRAITS;
export const DRIVER_NAMES = Object.keys(TRAITS) as [DriverName, ...DriverName[]];

/** Stands for whichever container engine is found. */
export const DEFAULT_DRIVER: DriverName = "docker";

export const traitsOf = (driver: DriverName = DEFAULT_DRIVER): DriverTraits => TRAITS[driver];

export const supports = (driver: DriverName, argument: DriverArgument): boolean =>
  traitsOf(driver).supports.includes(argument);

export const hasNodes = (driver: unknown): boolean =>
  !DRIVER_NAMES.some((name) => name === driver && !traitsOf(name).hostType);

/** Whether the nodes are machines that the user has, and we do not make. */
export const usesOwnMachines = (driver: DriverName | undefined): boolean => traitsOf(driver).hostType === "machine";

type Nodes = readonly { readonly ssh?: unknown }[];

/** The driver that nodes ask for by their own arguments. */
export const impliedDriver = (nodes: Nodes): DriverName | undefined =>
  nodes.some(({ ssh }) => ssh) ? "ssh" : undefined;

/** Nothing when that is left to the engine that is found. */
export const askedDriver = (spec: {
  driver?: DriverName;
  controlPlanes: Nodes;
  workers: Nodes;
}): DriverName | undefined => spec.driver ?? impliedDriver([...spec.controlPlanes, ...spec.workers]);
