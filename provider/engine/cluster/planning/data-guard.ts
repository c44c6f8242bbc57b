// What a step would take of the claims' data. Every plan passes through here.
import { type Consent, refuseDataLoss } from "../../base/data-loss.js";
import { describeData, type VolumeData } from "../../kubernetes/volumes.js";
import type { ObservedHost } from "../observe.js";
import { hostOfStep, type Step } from "../step.js";
import { isFresh, isHalfMade, type Situation } from "./plan-input.js";

const ALLOW = "or set allowDataLoss on the cluster to let the data go.";
/** Where a container has its volume. The rest of its files end with it. */
const NODE_VOLUME = "/var";

const isUnder = (path: string, folder: string): boolean => `${path}/`.startsWith(`${folder}/`);
/** The data is then on the user's own machine. */
const isMounted = ({ mounts }: ObservedHost, path: string): boolean =>
  mounts.some(({ nodePath }) => isUnder(path, nodePath));

export const consentIn = ({ facts, settings }: Situation): Consent => ({
  allowDataLoss: facts.allowDataLoss ?? settings?.allowDataLoss,
});

function dataOn(situation: Situation, host: ObservedHost): VolumeData[] {
  // No pod has run on it. A claim that names it had its data on an earlier host of that name.
  if (isFresh(host) || (isHalfMade(host) && !situation.kubeNode(host.name))) return [];
  return (situation.observed.api?.claims ?? []).filter(({ node, path }) =>
    node ? node === host.name : path !== undefined && !isHalfMade(host) && !isMounted(host, path),
  );
}

const lossOf = ({ name }: ObservedHost, data: VolumeData): string =>
  `${name} ${data.node ? "holds" : "may hold"} ${describeData(data)}.`;

export function guardRemoval(situation: Situation, hosts: readonly ObservedHost[]): void {
  if (situation.observed.api) {
    const losses = hosts.flatMap((host) => dataOn(situation, host).map((data) => lossOf(host, data)));
    refuseDataLoss(consentIn(situation), losses, `Keep the node, delete those claims and volumes first, ${ALLOW}`);
  } else if (situation.wanted.established) {
    refuseDataLoss(
      consentIn(situation),
      hosts.flatMap((host) => (isFresh(host) ? [] : `${host.name} may hold the data of claims.`)),
      `Only a running cluster can tell. Keep the node until the cluster runs (state: "running"), ${ALLOW}`,
    );
  }
}

/** A refit makes a container anew around its volume. */
function guardRefit(situation: Situation, hosts: readonly ObservedHost[]): void {
  if (situation.facts.onMachines) return;
  const losses = hosts.flatMap((host) =>
    dataOn(situation, host)
      .filter(({ path }) => path && !isUnder(path, NODE_VOLUME) && !isMounted(host, path))
      .map((data) => `${lossOf(host, data)} It is at ${data.path}, and a new container keeps only ${NODE_VOLUME}.`),
  );
  const wayOut = `Undo the edit to its mounts, gpus or nodeImage, move the data under ${NODE_VOLUME}, ${ALLOW}`;
  refuseDataLoss(consentIn(situation), losses, wayOut);
}

/** The steps, unless they would take data that is not theirs to take. */
export function keepingData(situation: Situation, steps: Step[]): Step[] {
  // A sidecar is no host here, and holds no claim.
  const hostsOf = (kind: Step["kind"]): ObservedHost[] =>
    steps.flatMap((step) => (step.kind === kind && situation.host(hostOfStep(step) ?? "")) || []);
  guardRemoval(situation, hostsOf("remove-host"));
  guardRefit(situation, hostsOf("refit-host"));
  return steps;
}

/** Nodes leave last. This refuses before the stages between have changed anything. */
export function guardLeaving(situation: Situation): Step[] {
  const leaving = situation.own.filter((host) => situation.isLeaving(host));
  guardRemoval(situation, leaving);
  return [];
}
