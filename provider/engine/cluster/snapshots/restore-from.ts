// `restoreFrom`: what a new cluster takes from its snapshot.
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { withScratch } from "../../base/cache.js";
import { InputError, messageOf } from "../../base/errors.js";
import type { Operation } from "../../base/operation.js";
import { userPath } from "../../base/user-path.js";
import type { ClusterSpec } from "../../spec/cluster.js";
import { incompatibilities } from "./compatibility.js";
import { type Description, PARTS, readSnapshot } from "./file.js";

const asInputError = <T>(reading: Promise<T>): Promise<T> =>
  reading.catch((error: unknown) => {
    throw new InputError([`restoreFrom: ${messageOf(error)}`], { cause: error });
  });

export async function checkSnapshot(
  file: string,
  { networking }: ClusterSpec,
  version: string,
  { projectDirectory }: Operation,
): Promise<void> {
  const problems = incompatibilities(
    await asInputError(readSnapshot(userPath(file, projectDirectory), "verify")),
    version,
    networking,
  );
  if (problems.length > 0)
    throw new InputError(
      problems.map(
        (problem) => `restoreFrom: the snapshot does not fit this cluster: ${problem} Change the program to match it.`,
      ),
    );
}

/** Services keep their addresses, and Secrets their encryption. */
export function settingsFromSnapshot(
  file: string,
  operation: Operation,
): Promise<{ networking: Description["networking"]; secretsKey: string }> {
  return withScratch(operation, async (into) => {
    const { networking } = await asInputError(readSnapshot(userPath(file, operation.projectDirectory), { into }));
    return { networking, secretsKey: await readFile(join(into, PARTS.secretsKey), "utf8") };
  });
}
