import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { expect } from "chai";
import { downloadVmImage } from "../../../../provider/engine/drivers/qemu/image.js";
import { serveRoutes } from "../../../support/file-server.js";
import { quietOperation } from "../../../support/operation.js";
import { scratchFolder } from "../../../support/scratch.js";
import { failureOf } from "./samples.js";

describe("the VM image", () => {
  const scratch = scratchFolder();
  let routes;
  let server;
  let warnings;

  function publish(content) {
    const file = "debian-13-generic-arm64.qcow2";
    const sum = createHash("sha512").update(content).digest("hex");
    routes["/trixie/latest/SHA512SUMS"] = `${"0".repeat(128)}  debian-13-genericcloud-arm64.qcow2\n${sum}  ${file}\n`;
    routes[`/trixie/latest/${file}`] = content;
  }
  async function download(architecture = "arm64") {
    const operation = quietOperation({
      env: { LOCALCLUSTER_CACHE: scratch.path },
      warn: (text) => warnings.push(text),
    });
    return readFileSync(await downloadVmImage(server.url, architecture, operation), "utf8");
  }

  beforeEach(async () => {
    routes = {};
    warnings = [];
    server = await serveRoutes(routes);
  });
  afterEach(() => server.close());

  it("is the newest, or with a warning the last one when the site is gone", async () => {
    for (const content of ["first", "second"]) {
      publish(content);
      expect(await download()).to.equal(content);
    }
    server.close();
    expect(await download()).to.equal("second");
    expect(warnings).to.have.length(1);
  });

  it("is the last one when the proxy that led to the site is gone", async () => {
    publish("kept");
    for (const [path, content] of Object.entries(routes)) routes[`http://images.test${path}`] = content;
    const operation = quietOperation({ env: { LOCALCLUSTER_CACHE: scratch.path, http_proxy: server.url } });
    const path = await downloadVmImage("http://images.test", "arm64", operation);
    server.close();
    expect(await downloadVmImage("http://images.test", "arm64", operation)).to.equal(path);
  });

  it("names the setting when the site lacks it", async () => {
    expect(await failureOf(download())).to.include("set sources.vmImages");
    publish("for arm64");
    expect(await failureOf(download("amd64"))).to.match(/^sources.vmImages: .* does not list debian-13-generic-amd64/);
  });
});
