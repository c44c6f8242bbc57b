// Which driver a cluster has, and the arguments that only some drivers can honour.
import type { ClusterSpec } from "./cluster.js";
import type { NodeSettings } from "./node.js";

export const DRIVER_NAMES = ["docker", "podman", "ssh", "local", "qemu"] as const;
export type DriverName = (typeof DRIVER_NAMES)[number];

const CONTAINERS: readonly DriverName[] = ["docker", "podman"];
const MACHINES: readonly DriverName[] = ["ssh", "local"];

export const usesContainers = (driver: DriverName): boolean => CONTAINERS.includes(driver);
/** Whether the nodes are machines that the user has, and we do not make. */
export const usesOwnMachines = (driver: DriverName): boolean => MACHINES.includes(driver);

/** Nothing when that is left to the engine that is found. */
export const askedDriver = ({
  driver,
  controlPlanes,
  workers,
}: Pick<ClusterSpec, "driver" | "controlPlanes" | "workers">): DriverName | undefined =>
  driver ?? ([...controlPlanes, ...workers].some(({ ssh }) => ssh) ? "ssh" : undefined);

type Need = readonly [property: string, isAsked: unknown, drivers: readonly DriverName[], instead?: string];

function unmet(needs: readonly Need[], driver: DriverName, where = ""): string[] {
  return needs
    .filter(([, isAsked, drivers]) => isAsked && !drivers.includes(driver))
    .map(([property, , drivers, instead = "Remove it."]) => {
      const names = drivers.map((name) => `"${name}"`).join(", ");
      return `${property}: ${where}it is for the driver${drivers.length > 1 ? "s" : ""} ${names}, not "${driver}". ${instead}`;
    });
}

const NAMESPACED = /^(net\.|fs\.mqueue\.|kernel\.(shm|msg|sem))/;

export function nodeDriverProblems(hostName: string, node: NodeSettings, driver: DriverName): string[] {
  const needs: Need[] = [
    ["ssh", node.ssh, ["ssh"]],
    ["address", node.address, MACHINES],
    ["disks", node.disks.length, MACHINES, "Use mounts."],
    ["firewall", node.firewall !== undefined, [...MACHINES, "qemu"]],
    ["mounts", node.mounts.length, [...CONTAINERS, "qemu"], "Pods reach a machine's own folders as a hostPath."],
    ["gpus", node.gpus?.length, [...CONTAINERS, ...MACHINES]],
    ["gpus", node.gpus?.some((id) => id !== "all") && driver !== "qemu", CONTAINERS, 'A machine gives "all".'],
  ];
  const shared = usesContainers(driver) ? Object.keys(node.sysctls).filter((key) => !NAMESPACED.test(key)) : [];
  return [
    ...unmet(needs, driver, `on ${hostName}, `),
    ...(driver === "ssh" && !node.ssh?.host ? [`ssh: ${hostName} has no machine. Give it ssh: { host }.`] : []),
    ...shared.map(
      (key) =>
        `sysctls["${key}"]: would change the whole machine. A container node takes net.*, fs.mqueue.* and kernel.shm*, msg* and sem.`,
    ),
  ];
}

/** Why the cluster cannot have a second control plane, if it cannot. */
export function severalControlPlanesProblem(driver: DriverName, hasSharedEndpoint: boolean): string | undefined {
  if (usesContainers(driver) || (driver === "ssh" && hasSharedEndpoint)) return undefined;
  return driver === "ssh"
    ? "several control planes need one address. Make the cluster with apiServer.virtualIp or apiServer.endpoint."
    : `the driver "${driver}" has one control plane. Use "docker" or "ssh" for several.`;
}

export function driverProblems(spec: ClusterSpec, driver: DriverName): string[] {
  const { apiServer, networking, controlPlanes } = spec;
  const needs: Need[] = [
    ["workers", spec.workers.length, [...CONTAINERS, "ssh", "qemu"], "This machine is the only node."],
    [
      "ports",
      spec.ports.length,
      CONTAINERS,
      driver === "qemu" ? "Use kubectl port-forward." : "Reach a NodePort or a LoadBalancer address directly.",
    ],
    ["addons.registry", spec.addons.registry, CONTAINERS, "Use images, or a registry of your own."],
    ["registries.cache", spec.registries.cache.length, CONTAINERS, "Use registries.mirrors."],
    ["nodeImage", spec.nodeImage, CONTAINERS],
    ["state", spec.state === "paused", [...CONTAINERS, "qemu"], 'Use "stopped".'],
    ["networking.nodeSubnet", networking.nodeSubnet, [...CONTAINERS, "qemu"], "A node's address is its machine's."],
    ["networking.vxlan", networking.vxlan === "always", ["ssh"]],
    ["apiServer.listenAddress", apiServer.listenAddress !== "127.0.0.1", [...CONTAINERS, "qemu"]],
    ["apiServer.port", apiServer.port, [...CONTAINERS, "qemu"], "The API is on port 6443 of the machine."],
    ["apiServer.virtualIp", apiServer.virtualIp, ["ssh"]],
    ["apiServer.endpoint", apiServer.endpoint, ["ssh"]],
  ];
  const several =
    controlPlanes.length > 1 && severalControlPlanesProblem(driver, Boolean(apiServer.virtualIp ?? apiServer.endpoint));
  return [
    ...unmet(needs, driver),
    ...(several ? [`controlPlanes: ${several}`] : []),
    ...(apiServer.virtualIp && apiServer.endpoint
      ? ["apiServer.endpoint: apiServer.virtualIp is set too. Keep one of the two."]
      : []),
  ];
}
