// The version of a new cluster whose arguments name none.
import { join } from "node:path";
import semver from "semver";
import { InputError } from "../base/errors.js";
import type { Operation } from "../base/operation.js";
import { isFile } from "../base/user-path.js";
import { sourcesOf, UPSTREAM } from "../spec/sources.js";
import { DEFAULT_VERSION } from "../spec/version.js";
import { openBundle } from "./bundle/read.js";
import { versionOfProgram } from "./program-version.js";
import { resolveVersion } from "./releases.js";

/** Ours, unless the operation's sources lack it and have another. Upstream is not asked. */
export async function defaultVersion(hasNodes: boolean, operation: Operation): Promise<string> {
  const [sources, bundle] = [sourcesOf(operation), operation.outbound?.bundle];
  if (sources.programs && !hasNodes) {
    const path = join(sources.programs, "kube-apiserver");
    return (isFile(path) && (await versionOfProgram(path))) || DEFAULT_VERSION;
  }
  if (bundle) {
    const held = (await openBundle(bundle)).index.kubernetesVersions;
    return held.includes(DEFAULT_VERSION) ? DEFAULT_VERSION : (semver.rsort([...held])[0] ?? DEFAULT_VERSION);
  }
  if (sources.releases === UPSTREAM.releases) return DEFAULT_VERSION;
  const mirror = { ...sources, programs: undefined };
  return resolveVersion(DEFAULT_VERSION, mirror, operation).catch((lacking: unknown) => {
    if (!(lacking instanceof InputError)) throw lacking;
    return resolveVersion("stable", mirror, operation).catch((error: unknown) => {
      throw error instanceof InputError ? lacking : error;
    });
  });
}
