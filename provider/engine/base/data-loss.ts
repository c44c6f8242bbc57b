// The one rule on deleting data. Whatever deletes an object, a host or a cluster asks here first.
import { listOfProblems, PermanentError } from "./errors.js";

/** What the user has said about the data that a deletion would take with it. */
export interface Consent {
  /** `pulumi destroy`, or the `Addon` or `LocalCluster` has left the program. A replacement is neither. */
  readonly destroying?: boolean;
  readonly allowDataLoss?: boolean;
}

export class DataLossError extends PermanentError {}

export const mayLoseData = ({ destroying = false, allowDataLoss = false }: Consent): boolean =>
  destroying || allowDataLoss;

/**
 * Throws rather than let data go without consent. `losses` has a sentence for each claim that would go, and for
 * each place whose claims cannot be seen. `advice` says what the user can do instead.
 */
export function refuseDataLoss(consent: Consent, losses: readonly string[], advice: string): void {
  if (losses.length > 0 && !mayLoseData(consent)) throw new DataLossError(`${listOfProblems(losses)}\n${advice}`);
}
