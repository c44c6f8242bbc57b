import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { expect } from "chai";
import { incompatibilities, targetNodeOf } from "../../../../provider/engine/cluster/snapshots/compatibility.js";
import { PARTS, readSnapshot, writeSnapshot } from "../../../../provider/engine/cluster/snapshots/file.js";

const networking = {
  podSubnet: ["10.244.0.0/16"],
  serviceSubnet: ["10.96.0.0/16"],
  dnsDomain: "cluster.local",
  ipFamily: "ipv4",
} as const;
const ABOUT = {
  takenAt: "2026-01-02T03:04:05Z",
  clusterId: "1",
  name: "dev",
  kubernetesVersion: "1.33.4",
  networking,
  volumesOf: ["dev-a"],
};

describe("a snapshot file", () => {
  const directory = mkdtempSync(join(tmpdir(), "localcluster-snapshot-"));
  const file = join(directory, "a.snapshot");
  const parts = [...Object.values(PARTS), "volumes-dev-a.tar"];
  before(async () => {
    for (const part of parts) writeFileSync(join(directory, part), `content of ${part}`);
    await writeSnapshot(file, ABOUT, directory);
  });
  after(() => rmSync(directory, { recursive: true }));

  it("gives back what went in, and only its owner may read it", async () => {
    const into = join(directory, "out");
    mkdirSync(into);
    expect(await readSnapshot(file, { into })).to.deep.include({ format: 1, ...ABOUT });
    expect(readdirSync(into).map((part) => readFileSync(join(into, part), "utf8"))).to.have.members(
      parts.map((part) => `content of ${part}`),
    );
    expect(statSync(file).mode & 0o777).to.equal(0o600);
  });

  function refusalOf(bytes: Buffer) {
    writeFileSync(join(directory, "other"), bytes);
    return readSnapshot(join(directory, "other"), "verify").then(() => "accepted", String);
  }
  const edited = (from: string, to: string) =>
    gzipSync(Buffer.from(gunzipSync(readFileSync(file)).toString("latin1").replace(from, to), "latin1"));

  it("is refused wherever it is cut or a bit is flipped", async () => {
    const bytes = readFileSync(file);
    // The first ten bytes are gzip's header, some of which mean nothing.
    for (let at = 10; at < bytes.length; at += 7) {
      const flipped = Buffer.from(bytes);
      flipped[at] ^= 1;
      expect(await refusalOf(bytes.subarray(0, at)), `cut at ${at}`).to.include("is damaged");
      if (!sameContent(flipped, bytes)) expect(await refusalOf(flipped), `flipped at ${at}`).not.to.equal("accepted");
    }
  });

  it("is refused when a part was edited, or its format is newer", async () => {
    expect(await refusalOf(edited("content of etcd", "content of else"))).to.include("is damaged");
    expect(await refusalOf(edited('"format": 1', '"format": 2'))).to.include("has format 2, and this release reads 1");
  });

  it("serves its own minor version and the next, on the same networks", () => {
    const counts = ["1.32.9", "1.33.0", "1.34.3", "1.35.0"].map(
      (version) => incompatibilities(ABOUT, version, {}).length,
    );
    expect(counts).to.deep.equal([1, 0, 0, 1]);
    expect(incompatibilities(ABOUT, "1.33.4", { ...networking, dnsDomain: "other" })).to.deep.equal([
      "its networking.dnsDomain is cluster.local, not other.",
    ]);
  });

  it("gives a node's volumes to its namesake, or else to a worker", () => {
    const hosts = [
      { name: "new-a", role: "control-plane" },
      { name: "new-b", role: "worker" },
    ];
    expect(["old-a", "old-c"].map((node) => targetNodeOf(node, "old", "new", hosts))).to.deep.equal(["new-a", "new-b"]);
  });
});

/** Some bits of a compressed stream are padding. */
function sameContent(one: Buffer, other: Buffer) {
  try {
    return gunzipSync(one).equals(gunzipSync(other));
  } catch {
    return false;
  }
}
