// The provisioning that building the node image and setting up a machine have in common.

import { rootCertificates } from "node:tls";
import type { ArchiveEntry } from "../base/archive.js";
import { messageOf, PermanentError } from "../base/errors.js";
import type { Operation } from "../base/operation.js";
import type { Sources } from "../base/outbound.js";
import { hostOf } from "../base/subnets.js";
import { aptSourcesFor, bundledPackages } from "../sources/bundle/contents.js";
import { bypassesUrl } from "../sources/no-proxy.js";
import { ARCHITECTURES, type Architecture } from "../sources/releases.js";
import { CommandError, execute, type Host, readFile, writeFiles } from "../transport/host.js";
import { ENVIRONMENT_PATHS } from "./environment.js";
import { nodeFiles } from "./node-files.js";
import type { Family, Packages } from "./packages.js";
import { PATHS, program } from "./paths.js";

export interface System {
  readonly family: Family;
  readonly suite: string;
  readonly architecture: Architecture;
}

export async function systemOf(host: Host, signal: AbortSignal): Promise<System> {
  const [release, machine] = await Promise.all([
    readFile(host, "/etc/os-release", signal),
    execute(host, ["uname", "-m"], { signal }),
  ]);
  return {
    family: /^ID(_LIKE)?=.*\b(debian|ubuntu)\b/m.test(release) ? "debian" : "rhel",
    suite: /^VERSION_CODENAME="?(\w*)/m.exec(release)?.[1] ?? "",
    architecture: ARCHITECTURES[machine.trim()] ?? "amd64",
  };
}

/** Replaces the host's proxy and CA files with `files`. */
export async function setEnvironment(host: Host, files: readonly ArchiveEntry[], signal: AbortSignal): Promise<void> {
  await execute(host, ["rm", "-rf", ...ENVIRONMENT_PATHS], { signal });
  if (files.length > 0) await writeFiles(host, files, signal);
}

const SOURCE_LISTS = [
  ...["sources.list", "sources.list.d", "mirrors"].map((name) => `/etc/apt/${name}`),
  "/etc/yum.repos.d",
  PATHS.vendorList,
];

/**
 * Goes before a command that runs `install-packages`, and names the sources that `proxy.noProxy` covers.
 * apt matches no_proxy against the end of a host's name, and knows no CIDR or port.
 */
export async function withDirectHosts(
  host: Host,
  mirror: string | undefined,
  { outbound, signal }: Operation,
): Promise<string[]> {
  const noProxy = outbound?.proxy ? outbound.proxy.noProxy : [];
  if (noProxy.length === 0) return [];
  // No host has all of these, so the exit code says nothing.
  const { stdout } = await host.run(["grep", "-RhosE", "https?://[^/[:space:]]+", ...SOURCE_LISTS], { signal });
  const hosts = [mirror ?? "", ...stdout.split("\n")]
    .flatMap((text) => (URL.canParse(text) ? [new URL(text)] : []))
    .filter((url) => bypassesUrl(noProxy, url))
    .map(hostOf);
  return ["env", `DIRECT_HOSTS=${[...new Set(hosts)].join(",")}`];
}

export async function installPackages(
  host: Host,
  system: System,
  lists: readonly Partial<Packages>[],
  sources: Sources,
  operation: Operation,
): Promise<void> {
  const { signal } = operation;
  const isDebian = system.family === "debian";
  operation.status(`installing packages on ${host.name}`);
  const bundled = (isDebian && (await bundledPackages(system, operation))) || [];
  const mirror = aptSourcesFor(bundled, PATHS.bundledPackages).join("\n") || sources.packages;
  // A bare image has no CA certificates, and would refuse a mirror on https.
  const roots = { path: program("roots.pem"), content: rootCertificates.join("\n") };
  const archive = bundled.map((entry) => ({ ...entry, path: `${PATHS.bundledPackages}/${entry.path}` }));
  await writeFiles(host, [...nodeFiles("packages"), roots, ...archive], signal);
  const names = lists.flatMap((list) => list[system.family] ?? []);
  const direct = await withDirectHosts(host, mirror, operation);
  const argv = [...direct, program("with-environment"), program("install-packages"), mirror ?? "", ...names];
  try {
    await execute(host, argv, { signal });
  } catch (error) {
    signal.throwIfAborted();
    const advice = `Check that ${host.name} can reach its package repositories, or set proxy${isDebian ? " or sources.packages" : ""}.`;
    throw error instanceof CommandError
      ? new PermanentError(`${messageOf(error)}\n${advice}`, { cause: error })
      : error;
  } finally {
    if (bundled.length > 0 && !signal.aborted) await host.run(["rm", "-rf", PATHS.bundledPackages], { signal });
  }
}
