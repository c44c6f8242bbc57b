import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { globSync } from "tinyglobby";
import { root } from "../../scripts/run.js";
import { extrasOfSuites } from "./extras.js";

const ALL = "tests/e2e/*.e2e.ts";

describe("the lab's extra parts", () => {
  it("are those that each suite's source asks for, and no more", () => {
    for (const file of globSync(ALL, { cwd: root })) {
      const source = readFileSync(join(root, file), "utf8");
      const disks = [...source.matchAll(/useGuests\(\s*"(?!docker)(\w+)"/g)].map(([, kind]) => `${kind}disk`);
      const asked = source.includes("buildCloudImage(") ? [...disks, "cloud-image"] : disks;
      expect(extrasOfSuites([file]), file).to.have.members(asked);
    }
  });

  it("are found from a glob or any spelling of a path, among mocha's flags", () => {
    expect(extrasOfSuites([ALL])).to.have.members(["baredisk", "podmandisk", "cloud-image"]);
    for (const path of ["./tests/e2e/qemu.e2e.ts", join(root, "tests/e2e/qemu.e2e.ts")]) {
      expect(extrasOfSuites(["--grep", "podman", path])).to.deep.equal(["cloud-image"]);
    }
  });
});
