// What a change means for a node that exists. Nothing is changed.
import { isDeepStrictEqual } from "node:util";
import { InputError } from "../../base/errors.js";
import type { Operation } from "../../base/operation.js";
import { UNKNOWN, valueAt } from "../../base/unknown.js";
import { keyOf } from "../../spec/machine.js";
import { machineKey, sshSchema } from "../../spec/ssh.js";
import { requireIdentity } from "../declared.js";
import { commonStateOf, machineOf } from "../desired-state.js";
import { partOf } from "../inputs/arguments.js";
import { nodesOn } from "../node-names.js";
import type { CheckedNode, Diff, NodeInputs, NodeState } from "../state.js";
import { controlPlanesOf, desiredStateOf, knownMachinesOf, nodeOf, ownNameOf } from "./desired.js";

/** All that the node is given. What is unknown is left out, and so differs. */
function meaningOf(node: CheckedNode): unknown {
  const { args } = node.cluster;
  const networking = { network: valueAt(args, ["networking", "network"]) };
  const spec = partOf(
    { ...args, networking },
    "registries",
    "addons",
    "images",
    "kubernetes",
    "proxy",
    "extraHosts",
    "networking",
  );
  return [
    nodeOf(node),
    spec && [commonStateOf(spec), spec.proxy],
    controlPlanesOf(node),
    ...[node.imageContents, node.mountsHash, node.authoritiesHash, node.cluster.version],
  ];
}

/** A change to any of these replaces the node. */
const fixedIn = (inputs: NodeInputs): Record<string, unknown> => ({
  cluster: inputs.cluster.identity?.clusterId ?? UNKNOWN,
  name: String(ownNameOf(inputs)).trim(),
  role: inputs.args.role ?? "worker",
});

const sharedSshOf = ({ cluster }: NodeInputs): unknown => valueAt(cluster.args, ["nodeDefaults", "ssh"]);

/** It leaves out the credentials, which may be unknown without the machine being another. */
function routeOf(inputs: NodeInputs): string {
  const where = (ssh: unknown): unknown =>
    typeof ssh === "object" && ssh !== null
      ? { host: valueAt(ssh, ["host"]), port: valueAt(ssh, ["port"]), proxy: where(valueAt(ssh, ["proxy"])) }
      : (ssh ?? undefined);
  const access = sshSchema.safeParse(where(inputs.args.ssh)).data;
  const defaults = sshSchema.safeParse({ ...(where(sharedSshOf(inputs)) as object), host: "any" }).data;
  if (!access) return String(inputs.args.ssh ?? "");
  return machineKey({ host: access.host, port: access.port ?? defaults?.port, proxy: access.proxy ?? defaults?.proxy });
}

/** Whether an edit to `ssh` leads to another machine. It asks the machine. */
async function hasAnotherMachine(state: NodeState, next: NodeInputs, operation: Operation): Promise<boolean> {
  if (routeOf(state) === routeOf(next)) return false;
  // Nothing else has to be known for a login.
  const node = nodeOf({
    ...state,
    args: { ...state.args, ssh: next.args.ssh, address: next.args.address },
    cluster: { ...state.cluster, args: { nodeDefaults: { ssh: sharedSshOf(next) } } },
  });
  if (!node) {
    operation.warn("ssh: it is not known yet. If it leads to another machine, the node will be replaced.");
    return false;
  }
  const machine = machineOf(node, desiredStateOf(state).owner);
  const { desired: others, hostKeys } = knownMachinesOf(state, state);
  const knownMachines = { desired: [machine], others, hostKeys };
  const found = (await nodesOn(requireIdentity(state.cluster), knownMachines, operation)).at(0);
  if (found && found.owner !== machine.owner)
    throw new InputError([`ssh: ${keyOf(machine)} is another resource's node, ${found.name}. Use another machine.`]);
  return !found;
}

/** `replacedFor` names the arguments for which the caller replaces the node in any case. */
export async function diff(
  state: NodeState,
  next: CheckedNode,
  operation: Operation,
  replacedFor: readonly string[] = [],
): Promise<Diff> {
  const [before, after] = [fixedIn(state), fixedIn(next)];
  const replaces = [...Object.keys(after).filter((key) => before[key] !== after[key]), ...replacedFor];
  if (replaces.length === 0 && (await hasAnotherMachine(state, next, operation))) replaces.push("ssh");
  if (replaces.length > 0) return { replaces, edited: true, reasons: [] };
  return { replaces, edited: !isDeepStrictEqual(meaningOf(state), meaningOf(next)), reasons: state.problems ?? [] };
}
