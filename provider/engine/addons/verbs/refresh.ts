import { isDeepStrictEqual } from "node:util";
import type { AddonOperation } from "../program.js";
import { redactedCause, secretPathsAfterDrift, withoutSecrets } from "../redaction.js";
import { refreshSummarised } from "../refresh.js";
import type { AddonState } from "../state.js";
import { onItsCluster } from "../target.js";
import { wasInterrupted } from "./diff.js";

export async function refresh(state: AddonState, operation: AddonOperation): Promise<AddonState> {
  const objects = await onItsCluster(state, operation, (session, addon) =>
    refreshSummarised(session, addon, state.storedSchemas ?? {}),
  ).catch((error: unknown) => {
    throw new Error(withoutSecrets(error, state), redactedCause(error, state));
  });
  if (isDeepStrictEqual(objects, state.objects)) return state;
  const isUnfinished = state.unfinished === true || (await wasInterrupted(state, state, operation));
  return { ...state, objects, secretPaths: secretPathsAfterDrift(state, objects, isUnfinished), hasDrifted: true };
}
