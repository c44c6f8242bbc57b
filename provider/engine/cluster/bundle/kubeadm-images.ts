// Only kubeadm knows which etcd, CoreDNS and pause image go with its release.
import { execFile } from "node:child_process";
import { chmod, copyFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { withScratch } from "../../base/cache.js";
import { messageOf, PermanentError } from "../../base/errors.js";
import type { Operation } from "../../base/operation.js";
import { listImagesArgs } from "../../node/release.js";
import { RECORDING } from "../../sources/bundle/recording.js";
import { downloadBinary, OWN_ARCHITECTURE, type Release } from "../../sources/releases.js";

const manualSteps = (version: string): string =>
  `Run \`kubeadm ${listImagesArgs(version).join(" ")}\` on a node of that version, save its output to a file, and pass ` +
  "that with --kubeadm-images. Or make the bundle on Linux.";

async function askKubeadm(release: Release, operation: Operation): Promise<string> {
  const [{ version }, { signal }] = [release, operation];
  if (process.platform !== "linux") {
    throw new PermanentError(
      `The names of Kubernetes' images come from kubeadm, which needs Linux. ${manualSteps(version)}`,
    );
  }
  // This machine's build may not be the nodes', and is then of no use in the bundle.
  const unrecorded = { ...operation, env: { ...operation.env, [RECORDING]: undefined } };
  const file = await downloadBinary({ ...release, architecture: OWN_ARCHITECTURE }, "kubeadm", unrecorded);
  return withScratch(operation, async (folder) => {
    const program = join(folder, "kubeadm");
    await copyFile(file, program);
    await chmod(program, 0o700);
    return (await promisify(execFile)(program, listImagesArgs(version), { signal, timeout: 60_000 })).stdout;
  }).catch((cause: unknown) => {
    signal.throwIfAborted();
    const message = `kubeadm could not list its images: ${messageOf(cause)}\n${manualSteps(version)}`;
    throw new PermanentError(message, { cause });
  });
}

/** `printed` is kubeadm's answer, when the user has got it elsewhere. */
export async function kubeadmImages(
  release: Release,
  printed: string | undefined,
  operation: Operation,
): Promise<string[]> {
  const { version } = release;
  const words = (printed ?? (await askKubeadm(release, operation))).split(/\s+/);
  const names = [...new Set(words.filter((word) => /^registry\.k8s\.io\/.+:./.test(word)))];
  if (names.includes(`registry.k8s.io/kube-apiserver:v${version}`)) return names;
  throw new PermanentError(`The list of kubeadm's images has no kube-apiserver:v${version}. ${manualSteps(version)}`);
}
