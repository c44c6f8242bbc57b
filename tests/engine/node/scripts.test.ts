import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { buffer } from "node:stream/consumers";
import { expect } from "chai";
import { filesFor, nodeFilesVersion } from "../../../provider/engine/node/node-files.js";
import { PATHS, program } from "../../../provider/engine/node/paths.js";
import { readRecord } from "../../../provider/engine/node/record.js";
import { installNodeFiles } from "../../../provider/engine/node/scripts.js";
import { CommandError } from "../../../provider/engine/transport/host.js";
import { skip } from "../../support/programs.js";
import { scratchFolder } from "../../support/scratch.js";

describe("updating a node's files", () => {
  const scratch = scratchFolder();
  const { signal } = new AbortController();
  const OLD = "#!/bin/sh\necho version=1.34.3\n";
  const read = (path: string) => readFileSync(join(scratch.path, path), "utf8");
  function writeScript(path: string, text: string) {
    mkdirSync(dirname(join(scratch.path, path)), { recursive: true });
    writeFileSync(join(scratch.path, path), text, { mode: 0o755 });
  }

  /** Its root is the scratch folder, and a command gets only the first `bytes` of its input. */
  const hostTaking = (bytes?: number) => ({
    name: "node",
    async run(argv, { stdin }) {
      const [command, ...args] = argv.map((word) =>
        word.replaceAll(PATHS.programs, `${scratch.path}$&`).replace("--directory=/", `--directory=${scratch.path}`),
      );
      const input = stdin && (await buffer(stdin)).subarray(0, bytes);
      const env = { PATH: `${scratch.path}/bin:${process.env.PATH}` };
      const { status, stdout, stderr } = spawnSync(command, args, { input, env, encoding: "utf8" });
      return { code: status, stdout, stderr };
    },
  });

  beforeEach(function () {
    if (process.platform !== "linux") skip(this, "it needs GNU tar");
    writeScript(program("record"), OLD);
    writeScript("bin/sync", "#!/bin/sh\n");
    writeScript("bin/systemctl", `#!/bin/sh\necho "$*" >>'${scratch.path}/calls'\n[ "$3" != localcluster-firewall ]\n`);
  });

  it("writes them all, restarts only the services of ours that run, and records their version", async () => {
    await installNodeFiles(hostTaking(), "machine", signal);
    for (const { path, content } of filesFor("machine")) expect(read(path), path).to.equal(content);
    expect(read("calls").match(/^(daemon-reload|restart .*)$/gm)).to.deep.equal([
      "daemon-reload",
      "restart localcluster-agent",
    ]);
    expect((await readRecord(hostTaking(), signal)).files).to.equal(nodeFilesVersion("machine"));
    expect(existsSync(join(scratch.path, program("files.tar")))).to.equal(false);
  });

  it("leaves the old ones as they are when the transfer is cut short", async () => {
    const failure = await installNodeFiles(hostTaking(100_000), "machine", signal).catch((error) => error);
    expect(failure).to.be.instanceOf(CommandError);
    expect(read(program("record"))).to.equal(OLD);
    await installNodeFiles(hostTaking(), "machine", signal);
    expect(read(program("record"))).not.to.equal(OLD);
  });
});
