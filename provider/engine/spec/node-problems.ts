import { nodeDriverProblems } from "./driver-problems.js";
import { DEFAULT_DRIVER, type DriverName } from "./drivers.js";
import type { NodeSettings, Role } from "./node.js";

const MAX_HOST_NAME = 63;

/** What is wrong with a node once its cluster's name and defaults are known. */
export function nodeProblems(
  hostName: string,
  role: Role,
  node: NodeSettings,
  driver: DriverName = DEFAULT_DRIVER,
): string[] {
  const { cpus, memory } = node;
  const problems = nodeDriverProblems(hostName, node, driver);
  if (hostName.length > MAX_HOST_NAME) {
    problems.push(
      `name: the host name ${hostName} is over ${MAX_HOST_NAME} characters. Shorten the cluster's or the node's.`,
    );
  }
  for (const { nodePath } of node.disks) {
    const outer = node.disks.find((other) => nodePath.startsWith(`${other.nodePath}/`));
    if (outer) problems.push(`disks: on ${hostName}, ${nodePath} is inside ${outer.nodePath}. Put them side by side.`);
  }
  if (role === "control-plane" && cpus !== undefined && cpus < 1) {
    problems.push(`cpus: ${hostName} is a control plane, and needs at least 1. Raise it.`);
  }
  if (role === "control-plane" && memory !== undefined && memory < 2 ** 30) {
    problems.push(`memory: ${hostName} is a control plane, and needs at least "1Gi". Raise it.`);
  }
  return problems;
}
