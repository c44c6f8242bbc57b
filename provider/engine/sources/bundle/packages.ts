// Downloads part of a package archive. Its indexes stay as published, so apt on the node can check their signature.
import { buffer } from "node:stream/consumers";
import pMap from "p-map";
import { PermanentError } from "../../base/errors.js";
import { sha256Of } from "../../base/fingerprint.js";
import type { Operation } from "../../base/operation.js";
import { downloadVerified } from "../download.js";
import { isNotFound, transfer, withMirrorHint } from "../http.js";
import type { Release } from "../releases.js";
import type { Distribution } from "./distributions.js";
import { ARCHIVE_PATH } from "./format.js";
import { itemKnownBy } from "./item.js";
import { closureOf, type Package, readPackageIndex } from "./package-index.js";
import { recordContent } from "./recording.js";

const unusable = (problem: string): PermanentError =>
  new PermanentError(`sources.packages: ${problem}. Set it to a complete mirror of the distribution's archive.`);

function digestsIn(release: string): Map<string, string> {
  const table = /^SHA256:\s*\n((?: .*\n)*)/m.exec(release)?.[1] ?? "";
  return new Map([...table.matchAll(/^ +(\S+) +\d+ +(\S+)$/gm)].map(([, digest = "", path = ""]) => [path, digest]));
}

/** Returns the digest of each file, by its path in the archive. */
export async function downloadPackages(
  desired: readonly string[],
  distribution: Distribution,
  { architecture, sources }: Pick<Release, "architecture" | "sources">,
  operation: Operation,
): Promise<Record<string, string>> {
  const files: Record<string, string> = {};
  function download({ archive, path, sha256 }: Pick<Package, "archive" | "path" | "sha256">): Promise<string> {
    if (!ARCHIVE_PATH.test(path)) throw unusable(`${archive} lists a file outside its pool, ${path}`);
    files[path] = sha256;
    const quiet = path.startsWith("pool/") ? { ...operation, status: () => undefined } : operation;
    return withMirrorHint(
      "sources.packages",
      downloadVerified({ url: `${archive}/${path}`, sha256, label: path }, quiet),
    );
  }

  async function packagesOf([suite, archive]: [string, string]): Promise<Package[]> {
    const path = `dists/${suite}/InRelease`;
    const fetched = transfer({ url: `${archive}/${path}`, unrecorded: true }, operation, (body) => buffer(body));
    const orNone = (error: unknown): undefined => {
      if (suite === distribution.suite || !isNotFound(error)) throw error;
      operation.warn(`${archive} has no ${suite}. A host that has had those updates may be unable to install.`);
    };
    const release = await withMirrorHint("sources.packages", fetched.catch(orNone));
    if (!release) return [];
    files[path] = sha256Of(release);
    await recordContent(itemKnownBy(path, `sha256:${files[path]}`), release, operation);

    const digests = digestsIn(`${release}`);
    const lists = distribution.components.map(async (component) => {
      const list = `${component}/binary-${architecture}/Packages.gz`;
      const sha256 = digests.get(list);
      if (!sha256) throw unusable(`${archive}/${path} lists no ${list}`);
      return readPackageIndex(await download({ archive, path: `dists/${suite}/${list}`, sha256 }), archive);
    });
    return (await Promise.all(lists)).flat();
  }

  const archives = Object.entries(distribution.archives(architecture, sources.packages));
  const all = (await pMap(archives, packagesOf, { concurrency: 1 })).flat();
  const isDesired = (name: string): boolean => !name.endsWith("?") || all.some((each) => `${each.name}?` === name);
  const { found, missing } = closureOf(
    desired.filter(isDesired).map((name) => name.replace("?", "")),
    all,
  );
  if (missing.length > 0) throw unusable(`${distribution.suite} for ${architecture} has no ${missing.join(", ")}`);
  const distinct = new Map(found.map((each) => [each.path, each]));
  operation.status(`downloading ${distinct.size} packages`);
  await pMap(distinct.values(), download, { concurrency: 6 });
  return files;
}
