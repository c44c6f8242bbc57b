// Brings a release of Kubernetes, its programs and its images, to hosts.
import { type ArchiveEntry, archiveOf } from "../base/archive.js";
import { PermanentError } from "../base/errors.js";
import type { Operation } from "../base/operation.js";
import { withDeadline } from "../base/waiting.js";
import { downloadImages } from "../sources/images.js";
import { downloadBinary, type Release } from "../sources/releases.js";
import type { Role } from "../spec/node.js";
import { execute, type Host, writeFiles } from "../transport/host.js";
import { kubeadm, PATHS, program } from "./paths.js";

const ON_EVERY_NODE = /\/(kube-proxy|coredns|pause):/;

export function downloadBinaries(release: Release, operation: Operation, folder = "/usr/bin"): Promise<ArchiveEntry[]> {
  return Promise.all(
    ["kubeadm", "kubelet", "kubectl"].map(async (name) => ({
      path: `${folder}/${name}`,
      content: { file: await downloadBinary(release, name, operation) },
      mode: 0o755,
    })),
  );
}

/** kubeadm's arguments. */
export function listImagesArgs(version: string): string[] {
  return ["config", "images", "list", `--kubernetes-version=v${version}`];
}

export async function imagesOf(host: Host, version: string, signal: AbortSignal): Promise<string[]> {
  return (await execute(host, kubeadm(version, ...listImagesArgs(version)), { signal })).trim().split("\n");
}

export function pauseImageIn(images: readonly string[]): string {
  const pause = images.find((image) => image.includes("/pause:"));
  if (!pause) throw new PermanentError(`kubeadm lists no pause image among ${images.join(", ")}.`);
  return pause;
}

export const imagesForRole = (names: readonly string[], role: Role): string[] =>
  names.filter((name) => role !== "worker" || ON_EVERY_NODE.test(name));

export const importImages = (
  host: Host,
  names: readonly string[],
  archive: readonly ArchiveEntry[],
  signal: AbortSignal,
): Promise<string> => execute(host, [program("runtime"), "import", ...names], { signal, stdin: archiveOf(archive) });

/** Downloads a release once, and gives it to all the hosts at once. Nothing that runs is touched. */
export async function stageRelease(
  targets: readonly { readonly host: Host; readonly role: Role }[],
  release: Release,
  timeoutSeconds: number,
  operation: Operation,
): Promise<void> {
  const { version } = release;
  const reason = `Copying Kubernetes ${version} to a node did not finish in ${timeoutSeconds} s.`;
  const inTime = <T>(task: (signal: AbortSignal) => Promise<T>): Promise<T> =>
    withDeadline(operation.signal, timeoutSeconds, reason, task);
  const binaries = await downloadBinaries(release, operation, `${PATHS.releases}/${version}`);
  operation.status(`copying Kubernetes ${version} to the nodes`);
  await Promise.all(targets.map(({ host }) => inTime((signal) => writeFiles(host, binaries, signal))));

  const imports: (() => Promise<unknown>)[] = [];
  for (const role of ["control-plane", "worker"] as const) {
    const hosts = targets.flatMap((target) => (target.role === role ? target.host : []));
    const [first] = hosts;
    if (!first) continue;
    const names = imagesForRole(await inTime((signal) => imagesOf(first, version, signal)), role);
    const images = await downloadImages(names, release, operation);
    imports.push(...hosts.map((host) => () => inTime((signal) => importImages(host, names, images, signal))));
  }
  await Promise.all(imports.map((start) => start()));
}
