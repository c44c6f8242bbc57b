import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** A new folder for each test of the suite. */
export function scratchFolder() {
  const scratch = { path: "" };
  beforeEach(() => {
    scratch.path = mkdtempSync(join(tmpdir(), "localcluster-tmp-"));
  });
  afterEach(() => rmSync(scratch.path, { recursive: true }));
  return scratch;
}
