// Three control planes through an upgrade and a restore, as plain processes and as real nodes.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect } from "chai";
import { restoreSnapshot } from "../../provider/engine/cluster/snapshots/restore.js";
import { takeSnapshot } from "../../provider/engine/cluster/snapshots/take.js";
import { withContext } from "../../provider/engine/cluster/steps/context.js";
import { KUBERNETES_VERSION } from "../support/programs.js";
import { CONFIG_MAPS, Driven, type RigMaker } from "./driven.js";

const NAMES = ["a", "b", "c"];
const ARGS = { controlPlanes: NAMES.map((name) => ({ name })), upgrade: { etcd: false } };

export function upgradeScenarios(makeRig: RigMaker) {
  const driven = new Driven((context) => makeRig(context, "1.33.4"));
  const directory = mkdtempSync(join(tmpdir(), "localcluster-snapshots-"));
  after(() => rmSync(directory, { recursive: true }));
  const etcdImage = () => driven.run("b", "grep", "image:", "/etc/kubernetes/manifests/etcd.yaml");
  const servedVersion = async (name: string) =>
    JSON.parse(
      await driven.run(name, "curl", "--silent", "--insecure", "--noproxy", "*", "https://localhost:6443/version"),
    ).gitVersion;

  it("go from 1.33 to 1.34 one at a time, and lose no acknowledged write", async () => {
    await driven.up(ARGS);
    const before = await etcdImage();
    const { driver } = driven.cluster;
    const moments = [];
    /** Looks at all three just before each is rolled. */
    const host = (name: string) => ({
      name,
      async run(argv, options) {
        if (argv.at(-1).endsWith("roll.js")) {
          const minors = (await Promise.all(NAMES.map(servedVersion))).map((each) => each.slice(3, 5)).join();
          moments.push({ minors, writes: driven.acknowledged.length });
        }
        return driver.host(name).run(argv, options);
      },
    });
    const watched = new Proxy(driver, {
      get: (_, key) => (key === "host" ? host : (driver[key]?.bind?.(driver) ?? driver[key])),
    });
    driven.cluster = { ...driven.cluster, driver: watched, version: KUBERNETES_VERSION };
    await driven.whileWriting(() => driven.up(ARGS));

    expect(moments.map(({ minors }) => minors)).to.deep.equal(["33,33,33", "34,33,33", "34,34,33"]);
    expect(new Set(moments.map(({ writes }) => writes)).size, "writes went on").to.equal(3);
    for (const name of NAMES) expect(await servedVersion(name)).to.include(KUBERNETES_VERSION);
    expect(await driven.namesAt(CONFIG_MAPS)).to.include.members(driven.acknowledged);
    expect(await etcdImage(), "upgrade.etcd is off").to.equal(before);
    expect(await driven.problems(ARGS)).to.deep.equal([]);
  });

  it("refuse to go back", async () => {
    const upgraded = driven.cluster;
    driven.cluster = { ...upgraded, version: "1.33.4" };
    const refusal = await driven.up({ ...ARGS, upgrade: { force: true } }).catch(String);
    driven.cluster = upgraded;
    expect(refusal).to.include("1.34.3 cannot be downgraded to 1.33.4");
  });

  it("all return to the snapshot that the upgrade kept", async () => {
    const { cluster, rig, acknowledged } = driven;
    const file = join(directory, "kept.snapshot");
    await withContext(cluster, rig.operation, (context) => takeSnapshot(context, file, { beforeUpgrade: true }));
    const last = acknowledged.at(-1);
    await restoreSnapshot(cluster, file, rig.operation);
    await driven.up(ARGS);
    expect(await driven.namesAt(CONFIG_MAPS)).not.to.include(last);
    await rig.kill(driven.full("a"));
    await driven.up(ARGS);
    expect(await driven.namesAt("/api/v1/nodes")).to.deep.equal(NAMES.map(driven.full));
  });
}
