// A copy of a chart for Helm to render, with stand-ins for its varying functions.
import { createHash } from "node:crypto";
import { mkdir, readdir, readFile, stat, symlink, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { createGunzip, createGzip } from "node:zlib";
import { archiveOf, entriesIn } from "../../base/archive.js";
import { InputError, messageOf } from "../../base/errors.js";
import { isFile } from "../../base/user-path.js";
import { inMebibytes, LIMITS } from "../manifests/limits.js";
import { rewrite, SETS_REVISION, STAND_INS } from "./functions.js";

/** It has no ending that a `.helmignore` could name. */
const STAND_INS_FILE = "templates/_localcluster";
/** Helm renders the deepest path first. */
const FIRST_FILE = `templates/${"z/".repeat(20)}localcluster.yaml`;
const IN_A_CHART = "^(?:charts/[^/]+/)*";
const [TEMPLATE, CRDS, SUBCHART] = ["templates/", "crds/.*\\.(ya?ml|json)$", "charts/[^/]+\\.tgz$"].map(
  (part) => new RegExp(IN_A_CHART + part),
) as [RegExp, RegExp, RegExp];
const MATTERS = new RegExp(`${IN_A_CHART}(templates/|crds/|charts/$|$)`);

/** By their paths in the chart. */
type Files = Map<string, Buffer>;

export interface ChartCopy {
  readonly path: string;
  /** Of its templates, subcharts' too. */
  readonly digest: string;
  /** The texts in its `crds` folders, whether or not their subcharts are enabled. */
  readonly crds: readonly Buffer[];
}

/** Whether Helm's name for the source of an object, which starts with the chart's, is in a `crds` folder. */
export const isInCrdsFolder = (source: string): boolean => CRDS.test(source.replace(/^[^/]+\//, ""));

/** Counts the bytes that are read, so that a huge chart is refused before it is. */
function allowance(): (bytes: number) => void {
  let left = 2 * LIMITS.totalBytes;
  return (bytes) => {
    left -= bytes;
    if (left < 0) throw new Error(`it is larger than ${inMebibytes(2 * LIMITS.totalBytes)}, which is the limit`);
  };
}

/** Other folders are not read, but named in `others`: `.helmignore` may leave out very large ones. */
async function readFolder(root: string, spend: (bytes: number) => void, others: string[], within = ""): Promise<Files> {
  const files: Files = new Map();
  for (const name of (await readdir(join(root, within))).sort()) {
    const [path, found] = [within + name, await stat(join(root, within, name))];
    if (found.isFile()) {
      spend(found.size);
      files.set(path, await readFile(join(root, path)));
    } else if (found.isDirectory() && !MATTERS.test(`${path}/`)) others.push(path);
    else if (found.isDirectory()) {
      for (const [inner, content] of await readFolder(root, spend, others, `${path}/`)) files.set(inner, content);
    }
  }
  return files;
}

async function unpack(archive: Buffer, spend: (bytes: number) => void): Promise<Files> {
  const files: Files = new Map();
  for await (const entry of entriesIn(Readable.from(archive), createGunzip())) {
    const { name, type, size = 0 } = entry.header;
    spend(size);
    const content = await buffer(entry);
    if (type === "file") files.set(name.replaceAll("\\", "/").replace(/^(\.\/)?[^/]*\//, ""), content);
  }
  return files;
}

const pack = (files: Files): Promise<Buffer> =>
  buffer(
    archiveOf([...files].map(([path, content]) => ({ path: `chart/${path}`, content }))).pipe(createGzip({ level: 1 })),
  );

/** An archive stays one, so that no `.helmignore` applies to it that did not. */
export async function copyChart(source: string, scratch: string): Promise<ChartCopy> {
  const [hash, spend, crds] = [createHash("sha256"), allowance(), [] as Buffer[]];
  async function rewritten(files: Files, origin: string): Promise<Files> {
    for (const [path, content] of files) {
      if (CRDS.test(path)) crds.push(content);
      if (TEMPLATE.test(path)) {
        hash.update(`${path} ${content.length} `).update(content);
        const text = content.toString();
        const changed = rewrite(text, origin + path);
        if (changed !== text) files.set(path, Buffer.from(changed));
      } else if (SUBCHART.test(path)) {
        const unversioned = path.replace(/(-v?\d+\.\d+\.[^/]*)?\.tgz$/, "/");
        files.set(path, await pack(await rewritten(await unpack(content, spend), origin + unversioned)));
      }
    }
    return files;
  }

  const [isArchive, others] = [isFile(source), [] as string[]];
  const reading = isArchive ? unpack(await readFile(source), spend) : readFolder(source, spend, others);
  const files = await reading
    .then((found) => rewritten(found, ""))
    .catch((cause: unknown) => {
      const advice = "Give a chart's folder, or its .tgz archive.";
      throw new InputError([`chart: cannot be read: ${messageOf(cause)}. ${advice}`], { cause });
    });
  files.set(STAND_INS_FILE, Buffer.from(STAND_INS)).set(FIRST_FILE, Buffer.from(SETS_REVISION));
  const path = join(scratch, isArchive ? "chart.tgz" : "chart");
  if (isArchive) await writeFile(path, await pack(files));
  else {
    for (const name of [...files.keys(), ...others]) await mkdir(dirname(join(path, name)), { recursive: true });
    for (const [name, content] of files) await writeFile(join(path, name), content);
    for (const name of others) await symlink(join(source, name), join(path, name), "junction");
  }
  return { path, digest: hash.digest("hex"), crds };
}
