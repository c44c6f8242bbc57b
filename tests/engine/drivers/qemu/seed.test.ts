import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { load } from "js-yaml";
import ssh2 from "ssh2";
import { vmArguments } from "../../../../provider/engine/drivers/qemu/arguments.js";
import { readKeys, writeMountTable, writeSeed } from "../../../../provider/engine/drivers/qemu/seed.js";
import { scratchFolder } from "../../../support/scratch.js";
import { mount, record } from "./samples.js";

const publicHalf = (key) => `ssh-ed25519 ${ssh2.utils.parseKey(key).getPublicSSH().toString("base64")}`;

describe("a VM's seed", () => {
  const scratch = scratchFolder();
  const text = (name) => readFileSync(join(scratch.path, "seed", name), "utf8");
  beforeEach(() => writeSeed(scratch.path, record()));

  it("lets our key in, without holding it, and sets the host key that we expect", async () => {
    const { privateKey, hostKey } = await readKeys(scratch.path);
    const { users, ssh_keys, hostname } = load(text("user-data"));
    expect(text("user-data")).to.match(/^#cloud-config\n/);
    expect(hostname).to.equal("dev-worker");
    expect(users[0].ssh_authorized_keys).to.eql([publicHalf(privateKey)]);
    expect(publicHalf(ssh_keys.ed25519_private)).to.equal(hostKey).and.not.equal(publicHalf(privateKey));
  });

  it("gives the slot's addresses to the card on the cluster's link", () => {
    const { cluster0 } = load(text("network-config")).ethernets;
    expect(cluster0.addresses).to.eql(["172.30.5.11/24", "fd00:5::100b/64"]);
    const args = vmArguments({ architecture: "amd64", accelerator: "tcg" }, record(), 2222);
    expect(args.join(" ")).to.include(`netdev=cluster0,mac=${cluster0.match.macaddress},`);
  });

  it("lists outer mounts first, each on one line whatever its path", async () => {
    await writeMountTable(scratch.path, [mount("/x", "/a b/c\n\\d", { readOnly: true }), mount("/y", "/a b")]);
    const rows = text("fstab").trim().split("\n");
    expect(rows.map((row) => row.split(" ")).map(([, path, , options]) => [path, options.slice(0, 2)])).to.eql([
      ["/a\\040b", "rw"],
      ["/a\\040b/c\\012\\134d", "ro"],
    ]);
  });
});
