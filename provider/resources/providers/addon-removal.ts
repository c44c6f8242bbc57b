// Pulumi's `delete` does not say whether a resource is being destroyed or replaced. Only the first may take data along.
import type { Addon } from "../../engine/addons/addon.js";
import { type Session, UnreachableError } from "../../engine/addons/live/session.js";
import { mayBeShared, type Owner } from "../../engine/addons/owner.js";
import { isVacant } from "../../engine/addons/placement.js";
import { lossesOnRemoval } from "../../engine/addons/remove.js";
import { type Consent, mayLoseData, refuseDataLoss } from "../../engine/base/data-loss.js";
import type { Operation } from "../../engine/base/operation.js";
import { quoted } from "../../engine/base/shell-quoting.js";
import { UNKNOWN } from "../../engine/base/unknown.js";
import { MissingContextError, MissingFileError } from "../../engine/kubernetes/kubeconfig.js";
import type { Props } from "../provider.js";
import { typeToken } from "../urn.js";
import { withoutSecrets } from "./addon-secrets.js";
import { inSession } from "./addon-session.js";
import { A_GLANCE, kubeconfigNameIn, type LinkedCluster, OtherClusterError, placementIn } from "./addon-target.js";

export const consentIn = (inputs: Props): Consent => ({ allowDataLoss: inputs.__allowDataLoss === true });

/** The addons that this run is to make anew, by their URNs and owner ids, with what their new arguments allow. */
const successors = new Map<unknown, Consent>();

const namesOf = (props: Props): unknown[] => [props.__urn, (props.__owner as Owner).id].filter(Boolean);

/** A replacement is checked with no old inputs, or found by `diff`, before the old resource is deleted. */
export function noteSuccessor(inputs: Props, state: Props = inputs): void {
  for (const name of namesOf(state)) successors.set(name, consentIn(inputs));
}

export function forgetSuccessor(inputs: Props): void {
  for (const name of namesOf(inputs)) successors.delete(name);
}

export const consentToDelete = (state: Props): Consent =>
  namesOf(state)
    .map((name) => successors.get(name))
    .find(Boolean) ?? { destroying: true };

/** A cluster that does not answer is no reason to refuse, since the deletion leaves claims where they are. */
export async function refuseLossyReplacement(operation: Operation, state: Props, news: Props): Promise<void> {
  if (mayLoseData(consentIn(news)) || [news.__allowDataLoss, news.kubeconfig].includes(UNKNOWN)) return;
  const losses = await inSession(operation, state, lossesOnRemoval, A_GLANCE).catch(() => []);
  refuseDataLoss(
    consentIn(news),
    losses.flatMap(({ key, isBound }) => (isBound ? `Replacing the addon would lose the data of ${key}.` : [])),
    "Undo the edit, or delete the claims first, or set allowDataLoss on the addon.",
  );
}

/** Release 0.1 kept generated passwords in the state alone, which a replacement is not given. Its claims would be locked. */
export async function refuseToPartWithPasswords(
  session: Session,
  addon: Addon,
  state: Props,
  consent: Consent,
): Promise<void> {
  if (!state.__kept || !mayBeShared(addon.owner) || mayLoseData(consent)) return;
  refuseDataLoss(
    consent,
    (await lossesOnRemoval(session, addon)).map(
      ({ key }) => `${key} would stay, and the chart would get new passwords.`,
    ),
    "Update the addon once without replacing it, as by setting timeoutSeconds, which stores them. Or set allowDataLoss.",
  );
}

/** Of a `LocalCluster` its engine can say. Of another, only that nothing, or something else, is at its address. */
export async function isClusterGone(error: unknown, state: Props, operation: Operation): Promise<boolean> {
  if (error instanceof OtherClusterError || error instanceof MissingContextError) {
    const server = placementIn(state)?.server;
    const isTaken = error instanceof OtherClusterError && error.origin === server;
    return isTaken || (server !== undefined && (await isVacant(server)));
  }
  if (!(error instanceof UnreachableError)) return false;
  if (!state.__cluster) return error.nothingThere;
  const { isLost } = await import("../../engine/cluster/lifecycle.js");
  return isLost(state.__cluster as LinkedCluster, operation);
}

/** Why the addon's objects could not be deleted, and what to do. */
export function failureToDelete(error: unknown, state: Props): Error {
  const identity = String(state.__urn).replace(`${typeToken("Addon")}::`, `${typeToken("AddonIdentity")}::`);
  const urn = quoted(state.__placement ? identity : String(state.__urn));
  const forget = `If the cluster is gone for good: pulumi state delete --target-dependents ${urn}`;
  const isLost = error instanceof MissingContextError || error instanceof OtherClusterError;
  let message = withoutSecrets(error, state);
  if (error instanceof MissingFileError) {
    message = withoutSecrets(
      `kubeconfig: the file ${kubeconfigNameIn(state)} is missing, so nothing was deleted.`,
      state,
    );
  }
  if (error instanceof MissingFileError || isLost)
    return new Error(`${message}\nPut the file back as it was. ${forget}`);
  return new Error(error instanceof UnreachableError ? `${message}\nStart the cluster. ${forget}` : message);
}
