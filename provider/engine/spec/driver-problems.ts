// The arguments that a cluster's driver cannot honour.
import type { ClusterSpec } from "./cluster.js";
import { DRIVER_NAMES, type DriverArgument, type DriverName, supports, traitsOf } from "./drivers.js";
import { HOST_GATEWAY } from "./extra-hosts.js";
import type { NodeSettings } from "./node.js";

type Request = readonly [argument: DriverArgument, isAsked: unknown, instead?: string];

function unsupported(requests: readonly Request[], driver: DriverName, where = ""): string[] {
  return requests
    .filter(([argument, isAsked]) => isAsked && !supports(driver, argument))
    .map(([argument, , instead = "Remove it."]) => {
      const names = DRIVER_NAMES.filter((name) => supports(name, argument)).map((name) => `"${name}"`);
      const drivers = `driver${names.length > 1 ? "s" : ""} ${names.join(", ")}`;
      return `${argument.split(":")[0]}: ${where}it is for the ${drivers}, not "${driver}". ${instead}`;
    });
}

const NAMESPACED = /^(net\.|fs\.mqueue\.|kernel\.(shm|msg|sem))/;

export function nodeDriverProblems(hostName: string, node: NodeSettings, driver: DriverName): string[] {
  const requests: Request[] = [
    ["ssh", node.ssh],
    ["address", node.address],
    ["disks", node.disks.length, "Use mounts."],
    ["firewall", node.firewall !== undefined],
    ["mounts", node.mounts.length, "Pods reach a machine's own folders as a hostPath."],
    ["gpus", node.gpus?.length],
    ["gpus: ids", node.gpus?.some((id) => id !== "all") && supports(driver, "gpus"), 'A machine gives "all".'],
  ];
  const { hostType, isRemote } = traitsOf(driver);
  const shared = hostType === "container" ? Object.keys(node.sysctls).filter((key) => !NAMESPACED.test(key)) : [];
  return [
    ...unsupported(requests, driver, `on ${hostName}, `),
    ...(isRemote && !node.ssh?.host ? [`ssh: ${hostName} has no machine. Give it ssh: { host }.`] : []),
    ...shared.map(
      (key) =>
        `sysctls["${key}"]: would change the whole machine. A container node takes net.*, fs.mqueue.* and kernel.shm*, msg* and sem.`,
    ),
  ];
}

/** Why the cluster cannot have a second control plane, if it cannot. */
export function severalControlPlanesProblem(driver: DriverName, hasSharedEndpoint: boolean): string | undefined {
  if (traitsOf(driver).hasLoadBalancer) return undefined;
  if (!supports(driver, "apiServer.endpoint"))
    return `the driver "${driver}" has one control plane. Use "docker" or "ssh" for several.`;
  return hasSharedEndpoint
    ? undefined
    : "several control planes need one address. Make the cluster with apiServer.virtualIp or apiServer.endpoint.";
}

export function driverProblems(spec: ClusterSpec, driver: DriverName): string[] {
  const { apiServer, networking, controlPlanes } = spec;
  const insteadOfPorts =
    traitsOf(driver).hostType === "vm"
      ? "Use kubectl port-forward."
      : "Reach a NodePort or a LoadBalancer address directly.";
  const requests: Request[] = [
    ["workers", spec.workers.length, "This machine is the only node."],
    ["ports", spec.ports.length, insteadOfPorts],
    ["addons.registry", spec.addons.registry, "Use images, or a registry of your own."],
    ["registries.cache", spec.registries.cache.length, "Use registries.mirrors."],
    ["nodeImage", spec.nodeImage],
    ["state: paused", spec.state === "paused", 'Use "stopped".'],
    ["networking.nodeSubnet", networking.nodeSubnet, "A node's address is its machine's."],
    ["networking.network", networking.network],
    [
      "extraHosts: host-gateway",
      spec.extraHosts.some(({ address }) => address === HOST_GATEWAY),
      `Put an address in place of "${HOST_GATEWAY}".`,
    ],
    ["networking.vxlan", networking.vxlan === "always"],
    ["apiServer.listenAddress", apiServer.listenAddress !== "127.0.0.1"],
    ["apiServer.port", apiServer.port, "The API is on port 6443 of the machine."],
    ["apiServer.virtualIp", apiServer.virtualIp],
    ["apiServer.endpoint", apiServer.endpoint],
  ];
  const several =
    controlPlanes.length > 1 && severalControlPlanesProblem(driver, Boolean(apiServer.virtualIp ?? apiServer.endpoint));
  return [
    ...unsupported(requests, driver),
    ...(several ? [`controlPlanes: ${several}`] : []),
    ...(apiServer.virtualIp && apiServer.endpoint
      ? ["apiServer.endpoint: apiServer.virtualIp is set too. Keep one of the two."]
      : []),
  ];
}
