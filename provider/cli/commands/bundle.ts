import { existsSync } from "node:fs";
import { stat } from "node:fs/promises";
import { resolve } from "node:path";
import { downloadHelm } from "../../engine/addons/charts/helm.js";
import { cacheDirectory, withScratch } from "../../engine/base/cache.js";
import type { Operation } from "../../engine/base/operation.js";
import { megabytes } from "../../engine/base/progress.js";
import { DISTRIBUTIONS, type Distribution } from "../../engine/sources/bundle/distributions.js";
import { downloadPackages } from "../../engine/sources/bundle/packages.js";
import { isBundle } from "../../engine/sources/bundle/read.js";
import { RECORDING, readNotes } from "../../engine/sources/bundle/recording.js";
import { writeBundle } from "../../engine/sources/bundle/write.js";
import { withOutbound } from "../../engine/sources/outbound.js";
import { type Architecture, OWN_ARCHITECTURE } from "../../engine/sources/releases.js";
import { imageReference } from "../../engine/spec/images.js";
import { sourcesOf } from "../../engine/spec/sources.js";
import { readText } from "../../engine/spec/user-files.js";
import { kubernetesVersion } from "../../engine/spec/version.js";
import { downloadShare, outboundOf, type Share } from "../bundle/cluster.js";
import { declaredClusters, findProject, type PreviewedCluster } from "../bundle/program.js";
import { downloadWorkloads } from "../bundle/workloads.js";
import { UsageError } from "../terminal.js";

interface Options {
  readonly stack?: string;
  readonly arch?: Architecture;
  readonly distribution: string;
  readonly image?: string[];
  readonly withoutImage?: string[];
  readonly kubernetesVersion?: string[];
  readonly kubeadmImages?: string;
}

function checkUsage(options: Options): Distribution {
  const [distribution] = Object.entries(DISTRIBUTIONS).flatMap(([name, each]) =>
    name === options.distribution ? each : [],
  );
  if (!distribution) throw new UsageError(`--distribution must be ${Object.keys(DISTRIBUTIONS).join(" or ")}.`);
  if (options.stack && options.kubernetesVersion) {
    throw new UsageError("--kubernetes-version reads no program, so it takes no --stack. Give one of them.");
  }
  for (const [flag, schema, values = []] of [
    ["--image", imageReference, options.image],
    ["--without-image", imageReference, options.withoutImage],
    ["--kubernetes-version", kubernetesVersion, options.kubernetesVersion],
  ] as const) {
    const [objection] = values.flatMap((value) => schema.safeParse(value).error?.issues ?? []);
    if (objection) throw new UsageError(`${flag}: ${objection.message}`);
  }
  return distribution;
}

async function clustersFor(
  { kubernetesVersion: versions, stack }: Options,
  operation: Operation,
): Promise<PreviewedCluster[]> {
  if (versions) return versions.map((version) => ({ name: version, args: { kubernetesVersion: version } }));
  operation.status("previewing the program");
  return declaredClusters(stack, operation);
}

async function make(
  file: string | undefined,
  options: Options,
  distribution: Distribution,
  recording: Operation,
): Promise<string> {
  const { arch: architecture = OWN_ARCHITECTURE, image: extra = [], withoutImage = [], kubeadmImages } = options;
  const printed = kubeadmImages && readText(kubeadmImages, "--kubeadm-images", process.cwd());
  const clusters = await clustersFor(options, recording);
  const notes = await readNotes(recording);
  if (clusters.length + notes.length + extra.length === 0) {
    throw new Error("The program has no LocalCluster and no Addon, so there is nothing to bundle.");
  }
  for (const warning of new Set(notes.flatMap(({ warning }) => warning ?? []))) recording.warn(warning);

  const ways = await Promise.all(clusters.map((cluster) => outboundOf(cluster, recording)));
  // What the clusters share is downloaded as the first would.
  const operation = ways[0] ?? (await withOutbound(recording, {}));
  const release = { architecture, sources: sourcesOf(operation) };
  const path = resolve(file ?? release.sources.bundle ?? "localcluster.bundle");
  if (existsSync(path) && !(await isBundle(path)))
    throw new Error(`${path} exists, and is not a bundle. Name another file.`);

  const shares: Share[] = [];
  for (const [index, cluster] of clusters.entries()) {
    shares.push(await downloadShare(cluster, { architecture, printed }, ways[index] ?? operation));
  }
  const all = (key: keyof Share): string[] => [...new Set(shares.flatMap((share) => share[key]))];
  const found = [...all("images"), ...notes.flatMap(({ images = [] }) => images)];
  const images = await downloadWorkloads(
    { found, extra, leftOut: [...withoutImage, ...all("local")] },
    release,
    operation,
  );
  if (notes.some(({ needsHelm }) => needsHelm)) {
    // The machine that is offline may lack the helm that this one has, and is most likely built like its nodes.
    for (const each of new Set([OWN_ARCHITECTURE, architecture])) await downloadHelm(each, release.sources, operation);
  }
  const packages =
    clusters.length > 0
      ? { suite: distribution.suite, files: await downloadPackages(all("packages"), distribution, release, operation) }
      : undefined;

  operation.status("writing the bundle");
  await writeBundle(path, { architecture, kubernetesVersions: all("versions"), images, packages }, operation);
  return path;
}

export async function bundle(operation: Operation, file: string | undefined, options: Options): Promise<void> {
  const distribution = checkUsage(options);
  const projectDirectory = options.kubernetesVersion
    ? operation.projectDirectory
    : findProject(operation.projectDirectory);
  const cache = resolve(cacheDirectory(operation.env));
  await withScratch(operation, async (folder) => {
    const env = { ...operation.env, LOCALCLUSTER_CACHE: cache, [RECORDING]: folder };
    const path = await make(file, options, distribution, { ...operation, projectDirectory, env });
    console.log(`Wrote ${path} (${megabytes((await stat(path)).size)} MB).`);
  });
}
