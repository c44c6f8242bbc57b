import { execFile, execFileSync } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { expect } from "chai";
import { proxyVariables } from "../../../provider/engine/node/environment.js";
import { nodeFiles } from "../../../provider/engine/node/node-files.js";
import { withDirectHosts } from "../../../provider/engine/node/provision.js";
import { serveRoutes } from "../../support/file-server.js";
import { quietOperation } from "../../support/operation.js";
import { onPath, skip } from "../../support/programs.js";
import { scratchFolder } from "../../support/scratch.js";

const hostWith = (sources: string[]) => ({ run: async () => ({ code: 2, stdout: sources.join("\n"), stderr: "" }) });

describe("noProxy on a node", () => {
  const scratch = scratchFolder();
  // It is both the mirror and the proxy, and has nothing, so nothing is installed. A proxy is asked for whole URLs.
  let server: Awaited<ReturnType<typeof serveRoutes>>;
  beforeEach(async () => {
    server = await serveRoutes({});
  });
  afterEach(() => server.close());

  async function waysOf(name: string, entry: string, command: (url: string, proxy) => Promise<string[]>) {
    const { port } = new URL(server.url);
    const proxy = { http: server.url, noProxy: [entry.replace("PORT", port)] };
    const env = { PATH: process.env.PATH, ...proxyVariables(proxy, [".svc"], "127.0.0.1") };
    const [program, ...args] = await command(`http://${name}:${port}/debian`, proxy);
    await once(execFile(program, args, { env }), "close");
    return [...new Set(server.asked.map((path) => (path.startsWith("/") ? "direct" : "proxy")))];
  }

  async function install(mirror: string, proxy) {
    const script = join(scratch.path, "install-packages");
    writeFileSync(script, nodeFiles("packages").find(({ path }) => basename(path) === "install-packages").content);
    writeFileSync(join(scratch.path, "roots.pem"), "\n");
    const direct = await withDirectHosts(hostWith([]), mirror, quietOperation({ outbound: { proxy } }));
    return [...direct, "sh", script, mirror, "no-such-package"];
  }

  for (const [name, entry, way] of [
    ["127.0.0.1", "*", "direct"],
    ["127.0.0.1", "127.0.0.0/8", "direct"],
    ["127.0.0.1", "127.0.0.1:PORT", "direct"],
    ["localhost", "*.localhost", "direct"],
    ["127.0.0.1", "10.0.0.0/8", "proxy"],
    ["127.0.0.1", "127.0.0.1:1", "proxy"],
  ]) {
    it(`with ${entry}, leaves apt the ${way} way to ${name}`, async function () {
      if (!onPath("apt-get")) skip(this, "this machine has no apt");
      if (/::proxy/i.test(`${execFileSync("apt-config", ["dump"])}`))
        skip(this, "this machine's apt has its own proxy");
      expect(await waysOf(name, entry, install)).to.deep.equal([way]);
    });
  }

  for (const [entry, way] of [
    ["*", "direct"],
    ["*.localhost", "direct"],
    ["*.example.com", "proxy"],
  ]) {
    it(`with ${entry}, leaves curl the ${way} way to localhost`, async function () {
      if (!onPath("curl")) skip(this, "this machine has no curl");
      expect(await waysOf("localhost", entry, async (url) => ["curl", "--disable", url])).to.deep.equal([way]);
    });
  }

  it("covers the host's own sources too, and repeats no login of theirs", async () => {
    const host = hostWith(["https://me:pw@10.1.2.3", "http://[fd00::5]:81", "http://deb.example.org", "http://["]);
    const proxy = { http: "http://proxy:3128", noProxy: ["10.0.0.0/8", "fd00::/8"] };
    expect(await withDirectHosts(host, undefined, quietOperation({ outbound: { proxy } }))).to.deep.equal([
      "env",
      "DIRECT_HOSTS=10.1.2.3,fd00::5",
    ]);
  });
});
