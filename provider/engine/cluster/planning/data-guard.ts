// What a step would take of the claims' data. Every plan passes through here.
import { type Consent, refuseDataLoss } from "../../base/data-loss.js";
import { describeData, type VolumeData } from "../../kubernetes/volumes.js";
import type { ObservedHost } from "../observe.js";
import { hostOfStep, type Step } from "../step.js";
import { isFresh, isPartlyJoined, type PlanInput } from "./plan-input.js";

const OR_ALLOW_LOSS = "or set allowDataLoss on the cluster to let the data go.";
/** Where a container has its volume. The rest of its files end with it. */
const NODE_VOLUME = "/var";

const isUnder = (path: string, folder: string): boolean => `${path}/`.startsWith(`${folder}/`);
/** The data is then on the user's own machine. */
const isMounted = ({ mounts }: ObservedHost, path: string): boolean =>
  mounts.some(({ nodePath }) => isUnder(path, nodePath));

const consentIn = ({ facts, settings }: PlanInput): Consent => ({
  allowDataLoss: facts.allowDataLoss ?? settings?.allowDataLoss,
});

function dataOn(input: PlanInput, host: ObservedHost): VolumeData[] {
  // No pod has run on it. A claim that names it had its data on an earlier host of that name.
  if (isFresh(host) || (isPartlyJoined(host) && !input.kubeNode(host.name))) return [];
  return (input.observed.api?.claims ?? []).filter(({ node, path }) =>
    node ? node === host.name : path !== undefined && !isPartlyJoined(host) && !isMounted(host, path),
  );
}

const lossOf = ({ name }: ObservedHost, data: VolumeData): string =>
  `${name} ${data.node ? "holds" : "may hold"} ${describeData(data)}.`;

export function guardRemoval(input: PlanInput, hosts: readonly ObservedHost[]): void {
  if (input.observed.api) {
    const losses = hosts.flatMap((host) => dataOn(input, host).map((data) => lossOf(host, data)));
    refuseDataLoss(consentIn(input), losses, `Keep the node, delete those claims and volumes first, ${OR_ALLOW_LOSS}`);
  } else if (input.desired.established) {
    refuseDataLoss(
      consentIn(input),
      hosts.flatMap((host) => (isFresh(host) ? [] : `${host.name} may hold the data of claims.`)),
      `Only a running cluster can tell. Keep the node until the cluster runs (state: "running"), ${OR_ALLOW_LOSS}`,
    );
  }
}

/** Recreating a host makes a new container around its volume. */
function guardRecreation(input: PlanInput, hosts: readonly ObservedHost[]): void {
  if (input.facts.hostType !== "container") return;
  const losses = hosts.flatMap((host) =>
    dataOn(input, host)
      .filter(({ path }) => path && !isUnder(path, NODE_VOLUME) && !isMounted(host, path))
      .map((data) => `${lossOf(host, data)} It is at ${data.path}, and a new container keeps only ${NODE_VOLUME}.`),
  );
  const advice = `Undo the edit to its mounts, gpus or nodeImage, move the data under ${NODE_VOLUME}, ${OR_ALLOW_LOSS}`;
  refuseDataLoss(consentIn(input), losses, advice);
}

/** The steps, unless they would take data that is not theirs to take. */
export function keepingData(input: PlanInput, steps: Step[]): Step[] {
  // A sidecar is no host here, and holds no claim.
  const hostsOf = (kind: Step["kind"]): ObservedHost[] =>
    steps.flatMap((step) => (step.kind === kind && input.host(hostOfStep(step) ?? "")) || []);
  guardRemoval(input, hostsOf("remove-host"));
  guardRecreation(input, hostsOf("recreate-host"));
  return steps;
}

/** Nodes leave last. This refuses before the stages between have changed anything. */
export function guardLeaving(input: PlanInput): Step[] {
  guardRemoval(input, input.leaving);
  return [];
}

/**
 * A machine that answers without our claim was reinstalled, or is another at the same address. Then the node's data is
 * still somewhere, and a new node of its name would give its claims empty folders.
 */
export function guardMissingMachines(input: PlanInput): void {
  const { facts, observed } = input;
  if (facts.hostType !== "machine") return;
  const losses = (observed.api?.claims ?? []).flatMap((data) =>
    data.node && input.kubeNode(data.node) && !input.host(data.node)
      ? `ssh: ${data.node} holds ${describeData(data)}, but the machine at its address is no longer that node.`
      : [],
  );
  refuseDataLoss(
    consentIn(input),
    losses,
    "Give ssh the address that it has now. If it was reinstalled, run `kubectl delete node` for it, or set allowDataLoss.",
  );
}
