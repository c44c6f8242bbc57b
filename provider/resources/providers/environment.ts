// Checks a cluster's arguments against the user's machine, and notes what they stand for there.
// A preview must work with no engine, so what needs one is skipped then. `up` checks it again.

import { InputError } from "../../engine/base/errors.js";
import { fingerprint } from "../../engine/base/fingerprint.js";
import type { Operation } from "../../engine/base/operation.js";
import { containsUnknown, isRecord, UNKNOWN } from "../../engine/base/unknown.js";
import { engineAddresses, thisMachine } from "../../engine/drivers/docker/discovery.js";
import type { Engine } from "../../engine/drivers/docker/engine.js";
import { locateMounts, mountProblems } from "../../engine/drivers/docker/mount-sources.js";
import { shareProblems } from "../../engine/drivers/qemu/shares.js";
import { type ClusterSpec, clusterSchema, portClaims } from "../../engine/spec/cluster.js";
import type { EngineAddress, Identity } from "../../engine/spec/identity.js";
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

async function engineFor(inputs: Props, { env }: Operation): Promise<Engine | undefined> {
  const { findEngine } = await import("../../engine/drivers/docker/engine.js");
  const { reconnect } = await import("../../engine/drivers/docker/reconnect.js");
  const [identity, kind] = [identityIn(inputs), inputs.driver === "podman" ? ("podman" as const) : undefined];
  return (identity?.engine ? reconnect(identity, env) : findEngine(env, kind)).catch(() => undefined);
}

/** Returns a mark of where the sources are, which changes when the project moves. */
export function checkMounts(mounts: readonly Mount[], inputs: Props, operation: Operation): string | undefined {
  if (mounts.length === 0) return undefined;
  const isForVms = (identityIn(inputs)?.driver ?? inputs.driver) === "qemu";
  const engine: EngineAddress | undefined = isForVms
    ? undefined
    : (identityIn(inputs)?.engine ?? engineAddresses(thisMachine(operation.env))[0]);
  const problems = mountProblems(mounts, engine, operation.projectDirectory);
  if (problems.length > 0) throw new InputError(problems);
  const located = locateMounts(mounts, engine, operation.projectDirectory);
  const ofVms = isForVms ? located.flatMap(shareProblems) : [];
  if (ofVms.length > 0) throw new InputError(ofVms);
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
    return spec && portClaims(spec);
  });
  const added = desired.filter((claim) => !held.some((other) => collide(claim, other)));
  const engine = added.length > 0 && (await engineFor(news, operation));
  if (!engine) return;
  const { requireFreePorts } = await import("../../engine/drivers/docker/port-holders.js");
  await requireFreePorts(engine, added, name);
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
  const [{ absenceOf, identify }, { imageId }] = await Promise.all([
    import("../../engine/node/images/identify.js"),
    import("../../engine/drivers/docker/local-images.js"),
  ]);
  const engine = sources.every(isArchive) ? undefined : await engineFor(inputs, operation);
  const store = {
    imageId: async (name: string) =>
      engine && imageId(engine, name, identityIn(inputs)?.engine ? undefined : "any platform"),
  };
  const contents = sources.map(async (source) => {
    const image = await identify(source, store, operation.projectDirectory);
    const content =
      image.content?.slice("sha256:".length).slice(0, 12) ?? (isRecord(before) ? before[source] : undefined);
    if (!content && (engine || image.file)) throw new InputError([absenceOf(image)]);
    return [source, content ?? "not read"];
  });
  return Object.fromEntries(await Promise.all(contents));
}
