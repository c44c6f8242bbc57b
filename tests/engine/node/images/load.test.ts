import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { PassThrough, Readable } from "node:stream";
import { buffer, text } from "node:stream/consumers";
import { setImmediate as turn } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import { expect } from "chai";
import { archiveOf } from "../../../../provider/engine/base/archive.js";
import { identify } from "../../../../provider/engine/node/images/identify.js";
import { loadImage } from "../../../../provider/engine/node/images/load.js";
import { quietOperation } from "../../../support/operation.js";

const image = { source: "app", names: ["app"], content: "1" };
const hostThat = (take) => ({
  name: "node",
  async run(_argv, { stdin, signal }) {
    signal.addEventListener("abort", () => stdin.destroy(signal.reason));
    return { code: 0, stdout: "", stderr: "", ...(await take(stdin)) };
  },
});
const load = (hosts, open, stallSeconds = 60) =>
  loadImage({ image, hosts, open, stallSeconds, unpackSeconds: 60 }, quietOperation());

describe("loading an image", () => {
  it("reads it once for all nodes, and no faster than the slowest takes it", async () => {
    let [given, taken, mostAhead] = [0, 0, 0];
    function* chunks() {
      for (; given < 300; given++) yield Buffer.alloc(2 ** 16);
    }
    const slow = hostThat(async (stdin) => {
      for await (const chunk of stdin) {
        taken += chunk.length / 2 ** 16;
        mostAhead = Math.max(mostAhead, given - taken);
        await turn();
      }
    });
    let size = 0;
    const quick = hostThat(async (stdin) => {
      size = (await buffer(stdin)).length;
    });
    await load([slow, quick], async () => Readable.from(chunks(), { objectMode: false }));
    expect([taken, size / 2 ** 16]).to.deep.equal([300, 300]);
    expect(mostAhead).to.be.below(10);
  });

  it("starts again when it stalls", async () => {
    const sources = [new PassThrough(), Readable.from([Buffer.from("whole")])];
    sources[0].write("half");
    const received = [];
    await load([hostThat(async (stdin) => void received.push(await text(stdin)))], async () => sources.shift(), 0.5);
    expect(received).to.deep.equal(["whole"]);
  });

  it("gives a node's refusal, and does not try again", async () => {
    let tries = 0;
    const refusing = hostThat(async (stdin) => ({
      code: 1,
      stderr: `full ${++tries}`,
      stdout: `${stdin.destroy().destroyed}`,
    }));
    const failure = await load([refusing], async () => Readable.from([Buffer.alloc(2 ** 20)])).catch(String);
    expect(failure).to.match(/images: app could not be loaded.*full 1$/s);
  });
});

describe("an archive of images", () => {
  const directory = mkdtempSync(join(tmpdir(), "localcluster-images-"));
  after(() => rmSync(directory, { recursive: true }));
  async function identified(path: string, list: unknown, pack = (bytes) => bytes) {
    writeFileSync(join(directory, "a.tar"), pack(await buffer(archiveOf([{ path, content: JSON.stringify(list) }]))));
    return identify("a.tar", undefined, directory);
  }

  it("is known by its names and its content, compressed or not", async () => {
    const list = [{ Config: "1.json", RepoTags: ["app:1", "app:2"] }];
    const plain = await identified("manifest.json", list);
    expect(plain.names).to.deep.equal(["docker.io/library/app:1", "docker.io/library/app:2"]);
    expect(await identified("./manifest.json", list, gzipSync)).to.deep.equal(plain);
    expect((await identified("manifest.json", [{ ...list[0], Config: "2.json" }])).content).not.to.equal(plain.content);
    const manifests = [{ annotations: { "io.containerd.image.name": "a.io/b:1" } }, {}];
    expect((await identified("index.json", { manifests })).names).to.deep.equal(["a.io/b:1"]);
  });

  it("is refused when it is cut short, or names no image", async () => {
    expect(await identified("manifest.json", [], (bytes) => bytes.subarray(0, 513)).catch(String)).to.include(
      "is not an archive",
    );
    expect(await identified("manifest.json", [{ RepoTags: null }]).catch(String)).to.include(
      "holds no image with a name",
    );
  });
});
