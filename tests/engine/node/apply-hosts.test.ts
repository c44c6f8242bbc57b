import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { scriptText } from "../../../provider/engine/node/node-files.js";
import { writeFiles } from "../../support/kustomize.js";
import { skip } from "../../support/programs.js";
import { scratchFolder } from "../../support/scratch.js";

describe("a machine's /etc/hosts", () => {
  const scratch = scratchFolder();
  const OWN = "127.0.0.1 localhost\n\n# mine\n192.0.2.1\tmine.test 100%\\n";

  function applied(entries: string) {
    writeFiles(scratch.path, { "state/hosts": entries, "state/record/machine": "172.17.0.1\n" });
    const script = scriptText("kubernetes/apply-hosts")
      .replace("=/var/lib/localcluster", `=${scratch.path}/state`)
      .replace("=/etc/hosts", `=${scratch.path}/etc/hosts`);
    execFileSync("sh", ["-c", script]);
    return readFileSync(join(scratch.path, "etc/hosts"), "utf8").replaceAll(" localcluster-extra-host", "");
  }

  for (const ending of ["\n", ""]) {
    it(`gains, changes and loses our lines, and keeps its own, which end in ${JSON.stringify(ending)}`, function () {
      if (process.platform !== "linux") skip(this, "it needs a node's commands");
      writeFiles(scratch.path, { "etc/hosts": OWN + ending });
      expect(applied("192.0.2.7 a.test\nhost-gateway b.test\n")).to.equal(
        `${OWN}\n192.0.2.7 a.test\n172.17.0.1 b.test\n`,
      );
      expect(applied("192.0.2.8 a.test\n")).to.equal(`${OWN}\n192.0.2.8 a.test\n`);
      expect(applied("")).to.equal(`${OWN}\n`);
      expect(readdirSync(join(scratch.path, "etc"))).to.deep.equal(["hosts"]);
    });
  }
});
