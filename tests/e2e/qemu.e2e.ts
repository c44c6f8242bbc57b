// A real virtual machine under software emulation, which is too slow for Kubernetes.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { QemuDriver } from "../../provider/engine/drivers/qemu/driver.js";
import { vmDirectory } from "../../provider/engine/drivers/qemu/records.js";
import { execute } from "../../provider/engine/transport/host.js";
import { hostContract } from "../engine/transport/contract.js";
import { buildCloudImage } from "../lab/build.js";
import { FAR_ROUTER, FILES_PORT } from "../lab/layout.js";
import { quietOperation } from "../support/operation.js";
import { Stack } from "../support/stack.js";
import { waitOptions } from "../support/waiting.js";
import { needLab } from "./guests.js";

describe("the qemu driver", function () {
  this.timeout(3_600_000);
  let stack: Stack;
  let driver: QemuDriver;
  const vm = () => driver.host("q-control-plane-1");
  const inVm = (script: string) => execute(vm(), ["sh", "-c", script], waitOptions());
  const powers = async () => (await driver.hosts()).map(({ power }) => power);

  function become(args = {}, memory = "1Gi") {
    // QEMU's own network has the addresses of the lab's first link.
    const sources = { packages: `http://${FAR_ROUTER}:${FILES_PORT}/debian` };
    const nodeDefaults = { cpus: 1, memory, mounts: ["./shared:/shared"] };
    const all = { name: "q", driver: "qemu", kubernetes: false, timeoutSeconds: 1500, sources, nodeDefaults, ...args };
    stack.program(`new LocalCluster("q", ${JSON.stringify(all)});`);
    return stack.up();
  }

  before(async function () {
    needLab(this);
    await buildCloudImage();
    stack = await Stack.create("qemu", { LOCALCLUSTER_QEMU_ACCELERATOR: "tcg" });
    stack.env.XDG_DATA_HOME = join(stack.directory, "data");
    stack.write("shared/word", "hello");
  });
  after(() => stack?.dispose());

  it("boots and prepares one", async () => {
    await become();
    const { resources } = JSON.parse(await stack.pulumi("stack", "export", "--show-secrets")).deployment;
    const identity = JSON.parse(
      resources.find(({ type }) => type.endsWith("ClusterIdentity")).outputs.__identity.plaintext,
    );
    driver = new QemuDriver({ identity, timeoutSeconds: 600 } as never, quietOperation({ env: stack.env }));
    expect(await inVm("systemctl is-active localcluster-runtime; nproc; cat /shared/word")).to.equal(
      "active\n1\nhello",
    );
    await inVm("echo answer >/shared/back; echo kept >/root/word");
    expect(readFileSync(join(stack.directory, "shared/back"), "utf8")).to.equal("answer\n");
  });

  hostContract(vm);

  describe("afterwards", () => {
    it("stops it", async () => {
      await become({ state: "stopped" });
      expect(await powers()).to.deep.equal(["stopped"]);
      expect(await inVm("true").catch(String)).to.match(/refused/i);
    });

    it("starts it with its data, and more memory", async () => {
      await become({}, "1280Mi");
      expect(await inVm("cat /root/word /shared/word")).to.equal("kept\nhello");
      expect(Number(await inVm("awk '/MemTotal/ { print $2 }' /proc/meminfo"))).to.be.above(2 ** 20);
      expect(await inVm("systemctl start localcluster-runtime; systemctl is-enabled localcluster-runtime")).to.equal(
        "enabled\n",
      );
    });

    it("deletes it", async () => {
      await stack.destroy();
      const folder = vmDirectory(stack.env);
      expect(existsSync(folder) ? readdirSync(folder) : []).to.deep.equal([]);
    });
  });
});
