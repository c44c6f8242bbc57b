// `restoreFrom`: what a new cluster takes from its snapshot.
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { withScratch } from "../../base/cache.js";
import { InputError, messageOf } from "../../base/errors.js";
import type { Operation } from "../../base/operation.js";
import { userPath } from "../../base/user-path.js";
import type { ClusterSpec } from "../../spec/cluster.js";
import { incompatibilities } from "./compatibility.js";
import { type Depth, type Description, PARTS, readSnapshot } from "./file.js";

const readArgument = (file: string, depth: Depth, { projectDirectory }: Operation): Promise<Description> =>
  readSnapshot(userPath(file, projectDirectory), depth).catch((error: unknown) => {
    throw new InputError([`restoreFrom: ${messageOf(error)}`], { cause: error });
  });

export const versionOfSnapshot = async (file: string, operation: Operation): Promise<string> =>
  (await readArgument(file, "describe", operation)).kubernetesVersion;

export async function checkSnapshot(
  file: string,
  { networking, driver }: ClusterSpec,
  version: string,
  operation: Operation,
): Promise<void> {
  const problems = incompatibilities(await readArgument(file, "verify", operation), version, networking, driver).map(
    (problem) => `restoreFrom: the snapshot does not fit this cluster: ${problem} Change the arguments to match it.`,
  );
  if (problems.length > 0) throw new InputError(problems);
}

/** Services keep their addresses, and Secrets their encryption. */
export function settingsFromSnapshot(
  file: string,
  operation: Operation,
): Promise<{ networking: Description["networking"]; secretsKey: string }> {
  return withScratch(operation, async (into) => {
    const { networking } = await readArgument(file, { into }, operation);
    return { networking, secretsKey: await readFile(join(into, PARTS.secretsKey), "utf8") };
  });
}
