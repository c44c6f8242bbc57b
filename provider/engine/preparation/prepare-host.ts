// Turns a Debian host into one that can be a node. It is in two halves, since the first serves every version.
import { rootCertificates } from "node:tls";
import type { ArchiveEntry } from "../archive.js";
import { messageOf, PermanentError } from "../errors.js";
import { execute, type Host, writeFiles } from "../hosts/host.js";
import type { Operation } from "../operation.js";
import { containerd } from "../runtimes/containerd.js";
import { downloadImages } from "../sources/images.js";
import { downloadBinary, type Release } from "../sources/releases.js";
import type { Sources } from "../spec/sources.js";
import { agentFiles, nodeFiles } from "./node-files.js";
import { program, withRelease } from "./paths.js";

export const PACKAGES: readonly string[] = [
  ...["systemd", "systemd-sysv", "ca-certificates", "curl", "procps", "mount"],
  ...["containernetworking-plugins", "conntrack", "iproute2", "iptables", "nftables"],
  ...containerd.packages,
  // For the gateway, the node agent and the sidecars.
  ...["haproxy", "nodejs", "iputils-arping", "docker-registry"],
];

export async function installPackages(host: Host, { packages = "" }: Sources, operation: Operation): Promise<void> {
  const { signal } = operation;
  operation.status("installing packages for the node image");
  // A bare image trusts no one, and would refuse a mirror on https.
  const roots = { path: program("roots.pem"), content: rootCertificates.join("\n") };
  await writeFiles(host, [...nodeFiles("packages"), roots], signal);
  await execute(host, [program("install-packages"), packages, ...PACKAGES], { signal }).catch((error: unknown) => {
    signal.throwIfAborted();
    const advice = "Check that containers can reach the Debian archive, or set sources.packages to a mirror.";
    throw new PermanentError(`${messageOf(error)}\n${advice}`);
  });
}

export function downloadBinaries(release: Release, operation: Operation, folder = "/usr/bin"): Promise<ArchiveEntry[]> {
  return Promise.all(
    ["kubeadm", "kubelet", "kubectl"].map(async (name) => ({
      path: `${folder}/${name}`,
      content: { file: await downloadBinary(release, name, operation) },
      mode: 0o755,
    })),
  );
}

export async function imagesOf(host: Host, version: string, signal: AbortSignal): Promise<string[]> {
  const list = withRelease(version, "kubeadm", "config", "images", "list", `--kubernetes-version=v${version}`);
  return (await execute(host, list, { signal })).trim().split("\n");
}

/** Installs the programs and services, and returns an OCI archive of the images that this kubeadm will ask for. */
export async function installKubernetes(
  host: Host,
  release: Release,
  binaries: ArchiveEntry[],
  operation: Operation,
): Promise<ArchiveEntry[]> {
  const { signal } = operation;
  operation.status(`installing Kubernetes ${release.version} in the node image`);
  await writeFiles(host, [...binaries, ...nodeFiles("kubernetes"), ...agentFiles()], signal);
  const images = await imagesOf(host, release.version, signal);
  const pause = images.find((image) => image.includes("/pause:"));
  if (!pause) throw new PermanentError(`kubeadm lists no pause image among ${images.join(", ")}.`);
  await writeFiles(host, containerd.configuration(pause), signal);
  await execute(host, ["systemctl", "--quiet", "enable", containerd.unit, "kubelet", "localcluster-agent"], { signal });
  return downloadImages(images, release, operation);
}
