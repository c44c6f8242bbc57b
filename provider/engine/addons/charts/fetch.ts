// Brings a chart onto this machine. An exact version is fetched once, so later previews need no network.

import { createWriteStream, existsSync } from "node:fs";
import { mkdir, readdir, rename } from "node:fs/promises";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import semver from "semver";
import { writeAtomically } from "../../base/atomic-file.js";
import { cacheDirectory } from "../../base/cache.js";
import { InputError } from "../../base/errors.js";
import { fingerprint } from "../../base/fingerprint.js";
import type { Operation } from "../../base/operation.js";
import { userPath } from "../../base/user-path.js";
import { itemKnownBy, nameOfUrl } from "../../sources/bundle/item.js";
import { readFromBundle } from "../../sources/bundle/read.js";
import { recordCopy } from "../../sources/bundle/recording.js";
import type { AddonSpec } from "../spec.js";
import { type Helm, trustFor } from "./helm.js";

const flags = (given: Record<string, string | boolean | undefined>): string[] =>
  Object.entries(given).flatMap(([name, value]) => (value ? [`--${name}=${value}`] : []));

async function pull(helm: Helm, spec: AddonSpec, scratch: string, operation: Operation): Promise<string> {
  const { chart = "", version, plainHttp, repositoryOpts } = spec;
  const { repo, username, password, caFile, certFile, keyFile } = repositoryOpts;
  const { env, caFile: trusted } = await trustFor(scratch, operation);
  const tls = flags({ "ca-file": caFile ?? trusted, "cert-file": certFile, "key-file": keyFile });
  const transport = [...tls, ...flags({ "plain-http": plainHttp })];
  const login = username ? [`--username=${username}`, "--password-stdin"] : [];
  // Helm stores a login. This one goes with the scratch folder, and the user's own settings stay as they are.
  let reference = chart;
  if (chart.startsWith("oci://") && username) {
    env.HELM_REGISTRY_CONFIG = join(scratch, "registries.json");
    await helm(["registry", "login", new URL(chart).host, ...login, ...transport], password, env);
  } else if (repo) {
    Object.assign(env, { HELM_REPOSITORY_CONFIG: join(scratch, "repositories.yaml"), HELM_REPOSITORY_CACHE: scratch });
    await helm(["repo", "add", "source", repo, ...login, ...tls], password, env);
    reference = chart.includes("://") ? chart : `source/${chart}`;
  } else if (username) {
    throw new InputError(["repositoryOpts.repo: a login needs the URL of its repository. Add it."]);
  }
  const destination = join(scratch, "pulled");
  await mkdir(destination);
  await helm(["pull", reference, ...flags({ destination, version }), ...transport], "", env);
  return join(destination, (await readdir(destination))[0] ?? "");
}

/** The path of the chart's folder or archive. `scratch` is a private folder in the cache. */
export async function fetchChart(helm: Helm, spec: AddonSpec, scratch: string, operation: Operation): Promise<string> {
  const { chart = "", version, repositoryOpts } = spec;
  const isRemote = chart.includes("://") || repositoryOpts.repo !== undefined;
  const local = userPath(chart, operation.projectDirectory);
  if (!isRemote && existsSync(local)) {
    if (version) throw new InputError(["version: a chart on disk has one version only. Remove it."]);
    return local;
  }
  // `repository/name` may be in one of the user's own Helm repositories.
  if (!isRemote && !/^\w[\w.-]*\/\w[\w-]*$/.test(chart)) {
    throw new InputError([`chart: there is no "${chart}" in the project. For a repository, set repositoryOpts.repo.`]);
  }
  const name = `${fingerprint([repositoryOpts.repo, chart, version])}.tgz`;
  const cached = isRemote && semver.valid(version) ? join(cacheDirectory(operation.env), "charts", name) : undefined;
  const title = ["the chart", /^https?:/.test(chart) && URL.canParse(chart) ? nameOfUrl(chart) : chart, version ?? []];
  const item = itemKnownBy(title.flat().join(" "), `chart ${name}`);
  async function download(): Promise<string> {
    const { outbound, signal } = operation;
    operation.status("fetching the chart");
    if (!outbound?.bundle) return pull(helm, spec, scratch, operation);
    const path = join(scratch, "bundled.tgz");
    await readFromBundle(outbound.bundle, item, signal, (body) => pipeline(body, createWriteStream(path)));
    return path;
  }
  const archive = cached && existsSync(cached) ? cached : await download();
  await recordCopy(item, archive, operation);
  if (cached && archive !== cached) await writeAtomically(cached, (partial) => rename(archive, partial));
  return cached ?? archive;
}
