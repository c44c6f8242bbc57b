// Checks a cluster's arguments against the user's machine, and notes what they stand for there.
// A preview must work with no engine, so what needs one is skipped then. `up` checks it again.

import { InputError, PermanentError } from "../../engine/base/errors.js";
import { fingerprint } from "../../engine/base/fingerprint.js";
import type { Operation } from "../../engine/base/operation.js";
import { containsUnknown, isRecord, UNKNOWN } from "../../engine/base/unknown.js";
import type { DriverTarget } from "../../engine/drivers/factory.js";
import { factoryOf, openLocalImages } from "../../engine/drivers/index.js";
import { type ClusterSpec, clusterSchema, hostPortRequests } from "../../engine/spec/cluster.js";
import type { Identity } from "../../engine/spec/identity.js";
import { isArchive } from "../../engine/spec/images.js";
import type { Mount } from "../../engine/spec/mounts.js";
import { collide } from "../../engine/spec/ports.js";
import { readTrusted } from "../../engine/spec/user-files.js";
import type { Props } from "../provider.js";

export const identityIn = ({ __identity }: Props): Identity | undefined =>
  isRecord(__identity) ? (__identity as unknown as Identity) : undefined;

/** Some of a cluster's arguments, with the defaults of all others. Nothing while one of them is unknown. */
export function partOf(inputs: Props, ...keys: (keyof ClusterSpec)[]): ClusterSpec | undefined {
  const part = Object.fromEntries(keys.map((key) => [key, inputs[key]]));
  return containsUnknown(part) ? undefined : clusterSchema.safeParse(part).data;
}

const targetIn = (inputs: Props): DriverTarget => identityIn(inputs) ?? { driver: partOf(inputs, "driver")?.driver };

/** Returns a mark of where the sources are, which changes when the project moves. */
export async function checkMounts(
  mounts: readonly Mount[],
  inputs: Props,
  operation: Operation,
): Promise<string | undefined> {
  if (mounts.length === 0) return undefined;
  const target = targetIn(inputs);
  const { located = mounts, problems = [] } =
    (await factoryOf(target.driver)).locateMounts?.(mounts, target, operation) ?? {};
  if (problems.length > 0) throw new InputError([...new Set(problems)]);
  return fingerprint(located);
}

/** Returns a mark of the certificates, which changes with their files. */
export function checkAuthorities(args: Props, { projectDirectory }: Operation): string | undefined {
  const given = partOf(args, "trustedCaCertificates")?.trustedCaCertificates;
  if (!given?.length) return undefined;
  return fingerprint(readTrusted(given, projectDirectory));
}

export async function checkPorts(olds: Props, news: Props, name: string, operation: Operation): Promise<void> {
  const [held = [], desired = []] = [olds, news].map((inputs) => {
    const spec = partOf(inputs, "ports", "addons");
    return spec && hostPortRequests(spec);
  });
  const added = desired.filter((claim) => !held.some((other) => collide(claim, other)));
  const target = targetIn(news);
  if (added.length > 0) await (await factoryOf(target.driver)).checkPorts?.(added, name, target, operation);
}

/** The content of each image, by which a rebuilt one is a change. One that has gone keeps its last. */
export async function imageContents(
  given: unknown,
  before: unknown,
  inputs: Props,
  operation: Operation,
): Promise<unknown> {
  const sources = partOf({ images: given }, "images")?.images;
  if (!sources?.length) return sources ? undefined : UNKNOWN;
  const { missingImageProblem, identify } = await import("../../engine/node/images/identify.js");
  const engine = sources.every(isArchive)
    ? undefined
    : await openLocalImages(targetIn(inputs), operation.env).catch((error: unknown) => {
        if (!(error instanceof PermanentError)) throw error;
      });
  const store = { imageId: async (name: string) => engine?.imageId(name) };
  const contents = sources.map(async (source) => {
    const image = await identify(source, store, operation.projectDirectory);
    const content =
      image.content?.slice("sha256:".length).slice(0, 12) ?? (isRecord(before) ? before[source] : undefined);
    if (!content && (engine || image.file)) throw new InputError([missingImageProblem(image)]);
    return [source, content ?? "not read"];
  });
  return Object.fromEntries(await Promise.all(contents));
}
