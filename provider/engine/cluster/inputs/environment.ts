// Checks arguments against the user's machine, and finds what they refer to there.
// A preview must work with no container engine, so what needs one is skipped then. `up` checks it again.
import { InputError, PermanentError } from "../../base/errors.js";
import { fingerprint } from "../../base/fingerprint.js";
import type { Operation } from "../../base/operation.js";
import { isRecord, UNKNOWN } from "../../base/unknown.js";
import type { DriverTarget } from "../../drivers/factory.js";
import { factoryOf, openLocalImages } from "../../drivers/index.js";
import { hostPortRequests } from "../../spec/cluster.js";
import { isArchive } from "../../spec/images.js";
import type { Mount } from "../../spec/mounts.js";
import { collide } from "../../spec/ports.js";
import { readTrusted } from "../../spec/user-files.js";
import type { Arguments, ClusterInputs, LocalContents } from "../state.js";
import { partOf } from "./arguments.js";

type Cluster = Pick<ClusterInputs, "args" | "identity">;

const targetOf = ({ args, identity }: Cluster): DriverTarget => identity ?? { driver: partOf(args, "driver")?.driver };

/** Returns a hash of where the sources are, which changes when the project moves. */
export async function checkMounts(
  mounts: readonly Mount[],
  cluster: Cluster,
  operation: Operation,
): Promise<string | undefined> {
  if (mounts.length === 0) return undefined;
  const target = targetOf(cluster);
  const factory = await factoryOf(target.driver);
  const { located = mounts, problems = [] } = factory.locateMounts?.(mounts, target, operation) ?? {};
  if (problems.length > 0) throw new InputError([...new Set(problems)]);
  return fingerprint(located);
}

/** Returns a hash of the certificates, which changes with their files. */
export function checkAuthorities(args: Arguments, { projectDirectory }: Operation): string | undefined {
  const given = partOf(args, "trustedCaCertificates")?.trustedCaCertificates;
  return given?.length ? fingerprint(readTrusted(given, projectDirectory)) : undefined;
}

/** Throws when a port that `args` add to `before` is in use. */
export async function checkPorts(
  before: Arguments,
  args: Arguments,
  name: string,
  operation: Operation,
): Promise<void> {
  const [held = [], desired = []] = [before, args].map((each) => {
    const spec = partOf(each, "ports", "addons");
    return spec && hostPortRequests(spec);
  });
  const added = desired.filter((request) => !held.some((other) => collide(request, other)));
  const target = targetOf({ args });
  if (added.length > 0) await (await factoryOf(target.driver)).checkPorts?.(added, name, target, operation);
}

/** The content of each image, by which a rebuilt one is a change. One that has gone keeps its last. */
export async function imageContents(
  cluster: Cluster,
  before: LocalContents["imageContents"],
  operation: Operation,
): Promise<LocalContents["imageContents"]> {
  const sources = partOf(cluster.args, "images")?.images;
  if (!sources?.length) return sources ? undefined : UNKNOWN;
  const { missingImageProblem, identify } = await import("../../node/images/identify.js");
  const engine = sources.every(isArchive)
    ? undefined
    : await openLocalImages(targetOf(cluster), operation.env).catch((error: unknown) => {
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
