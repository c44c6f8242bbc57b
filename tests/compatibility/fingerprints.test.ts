// Stored fingerprints hash our own field names. One that differs restarts something on every user's cluster.
// The fixtures are what a release made of their inputs. Never edit one: map the new name to the stored one.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect } from "chai";
import { releaseOf } from "../../provider/engine/addons/hooks.js";
import { ownerOf, stamped } from "../../provider/engine/addons/live/ownership.js";
import { addressOf } from "../../provider/engine/addons/placement.js";
import { LABELS } from "../../provider/engine/drivers/docker/owned.js";
import { decryptEntry } from "../../provider/engine/drivers/machines/inventory.js";
import { Vms } from "../../provider/engine/drivers/qemu/vms.js";
import { PATHS } from "../../provider/engine/node/paths.js";
import { scratchFolder } from "../support/scratch.js";
import { asStored, storedBy } from "./stored-cluster.js";

const FIXTURES = new URL("fixtures/fingerprints/", import.meta.url);
const fixture = (path: string) => JSON.parse(readFileSync(new URL(path, FIXTURES), "utf8"));

describe("what release 0.1 stored", () => {
  for (const name of readdirSync(new URL("clusters", FIXTURES))) {
    it(`is what today's code stores for the cluster ${name}`, async () => {
      const { stored, ...cluster } = fixture(`clusters/${name}`);
      expect(await storedBy(cluster)).to.deep.equal(stored);
    });
  }

  const { labels, paths, addon, kubeContext, roster, vm } = fixture("0.1.json");
  const scratch = scratchFolder();

  it("is under labels and at paths that today's code knows", () => {
    expect(Object.values(LABELS)).to.include.members(labels);
    expect(Object.values(PATHS)).to.include.members(paths);
  });

  it("has the revisions that today's code gives an addon's objects and hooks", () => {
    const owner = ownerOf(addon.stamped);
    expect(stamped(addon.object, owner)).to.deep.equal(addon.stamped);
    expect(releaseOf({ owner, objects: addon.objects, hooks: addon.hooks })).to.equal(addon.released);
  });

  it("has the address that today's code gives an addon's cluster", () => {
    const { server, cluster, address } = kubeContext;
    expect(addressOf({ server, cluster })).to.equal(address);
  });

  it("opens as an entry of the machines' inventory", () => {
    expect(decryptEntry(roster.sealed, roster.key)).to.deep.equal(roster.entry);
  });

  it("opens as a virtual machine", async () => {
    const file = join(scratch.path, vm.path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, JSON.stringify(vm.record));
    const vms = new Vms(vm.record.cluster, { XDG_DATA_HOME: scratch.path });
    expect(asStored(await vms.list())).to.deep.equal(vm.listed);
  });
});
