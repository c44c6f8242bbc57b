// The exact Kubernetes version that a cluster is to run.
import type { Operation } from "../../base/operation.js";
import { UNKNOWN } from "../../base/unknown.js";
import { desiredVersion, namesSameVersion, namesVersion } from "../../sources/desired-version.js";
import type { Arguments } from "../state.js";

/** It may be `UNKNOWN`. What the default, `stable` or `1.34` stood for in `previous` holds until the text changes. */
export async function resolveVersion(
  args: Arguments,
  operation: Operation,
  previous?: { readonly args: Arguments; readonly version?: string },
): Promise<string> {
  if (previous?.version && namesSameVersion(previous.args, args)) return previous.version;
  const { restoreFrom } = args;
  // The file is read only when the cluster is created.
  if (previous?.version || namesVersion(args) || typeof restoreFrom !== "string" || restoreFrom.trim() === "")
    return desiredVersion(args, operation);
  if (restoreFrom === UNKNOWN) return UNKNOWN;
  return (await import("../snapshots/restore-from.js")).versionOfSnapshot(restoreFrom.trim(), operation);
}

/** `version`, or while that is `UNKNOWN`, what it will be. The result may still be `UNKNOWN`. */
export const exactVersion = async (version: string, args: Arguments, operation: Operation): Promise<string> =>
  version === UNKNOWN ? resolveVersion(args, operation) : version;
