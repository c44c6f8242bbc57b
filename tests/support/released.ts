// The package as it was released, built from this repository's history.
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { root, run } from "../../scripts/run.js";
import { skip } from "./programs.js";

const RELEASE = "72f9a38";

/** Returns its folder, which the caller removes. */
export async function buildReleased(context: Mocha.Context) {
  if (spawnSync("git", ["cat-file", "-e", RELEASE], { cwd: root }).status !== 0) skip(context, "it needs a full clone");
  const folder = mkdtempSync(join(tmpdir(), "localcluster-released-"));
  const archive = join(folder, "source.tar");
  execFileSync("git", ["archive", `--output=${archive}`, RELEASE, "provider", "package.json", "tsconfig.json"], {
    cwd: root,
  });
  await run(["tar", "--extract", `--file=${archive}`, `--directory=${folder}`]);
  symlinkSync(join(root, "node_modules"), join(folder, "node_modules"), "junction");
  await run([process.execPath, "node_modules/typescript/bin/tsc", "--project", folder]);
  return folder;
}
