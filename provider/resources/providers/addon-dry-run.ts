// For `check` in a preview: what the cluster says of an addon's changes.
import { isDeepStrictEqual } from "node:util";
import { dryRun } from "../../engine/addons/dry-run.js";
import { InputError } from "../../engine/base/errors.js";
import type { Operation } from "../../engine/base/operation.js";
import { listOfProblems } from "../../engine/base/parallel.js";
import { containsUnknown, UNKNOWN } from "../../engine/base/unknown.js";
import type { PreviewFacts } from "../addon-preview.js";
import type { Props } from "../provider.js";
import { objectsIn, withoutSecrets } from "./addon-secrets.js";
import { inSession } from "./addon-session.js";
import { A_GLANCE } from "./addon-target.js";

/** A cluster that does not answer has no say, nor has one that is about to change: it may gain a version or a feature. */
export async function checkOnCluster(
  operation: Operation,
  olds: Props,
  inputs: Props,
  { channel, hasDependencies = false, clusterNodes }: Partial<PreviewFacts> = {},
): Promise<void> {
  if (inputs.objects === UNKNOWN || inputs.__target === UNKNOWN || containsUnknown(clusterNodes)) return;
  const previous = olds.__target === inputs.__target ? objectsIn(olds) : undefined;
  if (isDeepStrictEqual(previous ?? {}, inputs.objects)) return;
  // A state of release 0.1 has another owner, whose objects the update inherits.
  const __owner = previous ? olds.__owner : inputs.__owner;
  const asking = async (): Promise<string[]> =>
    inSession(
      operation,
      { ...inputs, __owner, __previewChannel: channel },
      (session, addon) => dryRun(session, { ...addon, previous, hasDependencies }),
      A_GLANCE,
    );
  const refusals = await asking().catch(() => []);
  // The server may quote the live object, with a secret that the program no longer has.
  const hidden = withoutSecrets(withoutSecrets(listOfProblems(refusals), inputs), olds);
  if (refusals.length > 0) throw new InputError([hidden]);
}
