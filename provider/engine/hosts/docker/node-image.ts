// Bakes the images that containers start from, by preparing a container as any host is prepared.
import { createInterface } from "node:readline";
import type Docker from "dockerode";
import pRetry from "p-retry";
import { archiveOf } from "../../archive.js";
import { messageOf, PermanentError } from "../../errors.js";
import { fingerprint } from "../../fingerprint.js";
import { withLock } from "../../lock.js";
import type { Operation } from "../../operation.js";
import { agentFiles, nodeFiles } from "../../preparation/node-files.js";
import { program } from "../../preparation/paths.js";
import { downloadBinaries, installKubernetes, installPackages, PACKAGES } from "../../preparation/prepare-host.js";
import { containerd } from "../../runtimes/containerd.js";
import type { Release } from "../../sources/releases.js";
import { execute, type Host, writeFiles } from "../host.js";
import { ContainerHost } from "./container-host.js";
import { type Engine, engineStatus, tolerating } from "./engine.js";
import { LABELS, type Owned } from "./owned.js";

export interface Images {
  /** Debian with the packages. The gateway runs on it. */
  readonly base: string;
  readonly node: string;
}

/** A tag names all that went into its image, so an image that exists is up to date. */
export function imagesFor({ version, architecture, sources }: Release): Images {
  const base = fingerprint([architecture, sources.baseImage, sources.packages, PACKAGES, nodeFiles("packages")]);
  const files = [nodeFiles("kubernetes"), nodeFiles("container"), agentFiles(), containerd.configuration("")];
  const node = fingerprint([base, sources.releases, sources.imageRepository, files]);
  return { base: `localcluster/base:${base}`, node: `localcluster/node:v${version}-${node}` };
}

const inspect = (engine: Engine, image: string): Promise<Docker.ImageInspectInfo | undefined> =>
  tolerating([404], engine.api.getImage(image).inspect());

async function pull(engine: Engine, image: string, { signal }: Operation): Promise<void> {
  const progress = await engine.streams.pull(image, { platform: `linux/${engine.architecture}`, abortSignal: signal });
  // A pull that has begun reports its failure inside a successful response.
  for await (const line of createInterface({ input: progress })) {
    const { error } = JSON.parse(line || "{}") as { error?: string };
    if (error) throw new Error(error);
  }
}

export async function pullBaseImage(engine: Engine, image: string, operation: Operation): Promise<void> {
  if ((await inspect(engine, image))?.Architecture === engine.architecture) return;
  operation.status(`pulling ${image}`);
  const policy = { signal: operation.signal, retries: 2 };
  await pRetry(() => pull(engine, image, operation), {
    ...policy,
    shouldRetry: (c) => engineStatus(c.error) !== 404,
  }).catch((error: unknown) => {
    const advice = "Check the engine's connection, or set sources.baseImage to a Debian image that it can pull.";
    throw new PermanentError(`The engine could not pull ${image}: ${messageOf(error)}\n${advice}`);
  });
}

interface Recipe {
  readonly from: string;
  readonly tag: string;
  /** Unpacking images takes mounts, and a file system that is not itself an overlay. */
  readonly unpacks: boolean;
  work(host: Host, operation: Operation): Promise<void>;
}

function bake(owned: Owned, { from, tag, unpacks, work }: Recipe, outer: Operation): Promise<void> {
  const { engine } = owned;
  const builder = { [LABELS.role]: "builder" };
  return withLock(tag.replace(/\W/g, "-"), outer, async (operation) => {
    if (await inspect(engine, tag)) return;
    const scratch = [{ Type: "volume", Source: "", Target: "/var/lib/containerd" } as const];
    try {
      const container = await owned.createContainer({
        Image: from,
        Entrypoint: ["sleep", "infinity"],
        Labels: builder,
        HostConfig: unpacks ? { Privileged: true, NetworkMode: "none", Mounts: scratch } : {},
      });
      await container.start();
      await work(new ContainerHost(engine, "the image builder", container.id), operation);
      operation.status(`saving ${tag}`);
      const [repo, version] = tag.split(":");
      // The image outlives this cluster, and must not pass its label on.
      const changes = `LABEL ${LABELS.clusterId}="" ${LABELS.role}="" ${LABELS.baked}=true`;
      await engine.streams
        .getContainer(container.id)
        .commit({ repo, tag: version, changes, abortSignal: operation.signal });
    } finally {
      await owned.removeContainers(builder);
    }
  });
}

export async function bakeBase(owned: Owned, release: Release, operation: Operation): Promise<void> {
  const [from, tag] = [release.sources.baseImage, imagesFor(release).base];
  if (await inspect(owned.engine, tag)) return;
  await pullBaseImage(owned.engine, from, operation);
  await bake(
    owned,
    { from, tag, unpacks: false, work: (host, own) => installPackages(host, release.sources, own) },
    operation,
  );
}

/** Makes sure that the engine has both images. */
export async function bakeImages(owned: Owned, release: Release, outer: Operation): Promise<void> {
  const { base, node } = imagesFor(release);
  await owned.removeContainers({ [LABELS.role]: "builder" });
  if (await inspect(owned.engine, node)) return bakeBase(owned, release, outer);

  // A failed download ends the installation beside it, and the other way round.
  const failed = new AbortController();
  const operation = { ...outer, signal: AbortSignal.any([outer.signal, failed.signal]) };
  const fail = (error: unknown): never[] => {
    failed.abort(error);
    return [];
  };
  const [binaries] = await Promise.all([
    downloadBinaries(release, operation).catch(fail),
    bakeBase(owned, release, operation).catch(fail),
  ]);
  operation.signal.throwIfAborted();

  const work = async (host: Host, own: Operation): Promise<void> => {
    const { signal } = own;
    const images = await installKubernetes(host, release, binaries, own);
    own.status("unpacking the control plane's images");
    await writeFiles(host, nodeFiles("container"), signal);
    await execute(host, [program("seed-images")], { signal, stdin: archiveOf(images) });
    await execute(host, [program("seal")], { signal });
  };
  await bake(owned, { from: base, tag: node, unpacks: true, work }, operation);
}
