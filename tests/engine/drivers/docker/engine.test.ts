import { createHash } from "node:crypto";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Readable } from "node:stream";
import { expect } from "chai";
import { archiveOf } from "../../../../provider/engine/base/archive.js";
import { PermanentError } from "../../../../provider/engine/base/errors.js";
import { transportOptions } from "../../../../provider/engine/drivers/docker/connection.js";
import { engineAddresses } from "../../../../provider/engine/drivers/docker/discovery.js";
import { fileIn } from "../../../../provider/engine/drivers/docker/inventory.js";
import { imageId } from "../../../../provider/engine/drivers/docker/local-images.js";

describe("finding the engine", () => {
  const home = mkdtempSync(join(tmpdir(), "localcluster-home-"));
  after(() => rmSync(home, { recursive: true }));
  const hostsWith = (env: object, sockets: string[] = []) =>
    engineAddresses({ env, home, platform: "darwin", exists: (path) => sockets.includes(path) }).map(
      ({ host }) => host,
    );

  it("finds none on a bare machine, and the sockets of the usual tools", () => {
    expect(hostsWith({})).to.deep.equal([]);
    const socket = join(home, ".colima/default/docker.sock");
    expect(hostsWith({}, [socket])).to.deep.equal([`unix://${socket}`]);
  });

  it("takes DOCKER_HOST before the current context, and that before any socket", () => {
    const config = join(home, "config");
    const meta = join(config, "contexts/meta", createHash("sha256").update("work").digest("hex"));
    mkdirSync(meta, { recursive: true });
    writeFileSync(join(config, "config.json"), '{"currentContext": "work"}');
    writeFileSync(join(meta, "meta.json"), '{"Endpoints": {"docker": {"Host": "unix:///work.sock"}}}');
    expect(hostsWith({ DOCKER_CONFIG: config }, ["/var/run/docker.sock"])).to.deep.equal(["unix:///work.sock"]);
    expect(hostsWith({ DOCKER_CONFIG: config, DOCKER_HOST: "unix:///own.sock" })).to.deep.equal(["unix:///own.sock"]);
    expect(() => hostsWith({ DOCKER_CONFIG: config, DOCKER_CONTEXT: "typo" })).to.throw('"typo" does not exist');
  });

  it("takes one whose TLS key cannot be read for unusable, which does not fail a preview", () => {
    mkdirSync(join(home, "key.pem"));
    const address = { host: "tcp://127.0.0.1:2376", tls: { directory: home, verify: true } };
    expect(() => transportOptions(address)).to.throw(PermanentError, "key.pem (EISDIR)");
  });
});

describe("the id of an engine's image", () => {
  const built = { Id: "a", RootFS: { Layers: ["sha256:1"] }, Config: { Cmd: ["app"], User: "me" } };
  const idOf = (fields: object) =>
    imageId({ api: { getImage: () => ({ inspect: async () => ({ ...built, ...fields }) }) } }, "app");

  it("stays through a rebuild that gives only a new id, and through an upgrade of the engine", async () => {
    const again = { Id: "b", Config: { Hostname: "", User: "me", Tty: false, Cmd: ["app"], Volumes: null } };
    expect(await idOf(again)).to.equal(await idOf({}));
  });

  it("changes with the image's files, and with its settings", async () => {
    const others = [{}, { RootFS: { Layers: ["sha256:2"] } }, { Config: { Cmd: ["other"], User: "me" } }];
    expect(new Set(await Promise.all(others.map(idOf))).size).to.equal(3);
  });
});

describe("a file in a container", () => {
  it("is read to the end of the engine's answer, which would otherwise keep a command from exiting", async () => {
    const chunks = await archiveOf([{ path: "a", content: "text" }]).toArray();
    const answer = Readable.from([...chunks, ...Array(100).fill(Buffer.alloc(10_240))], { objectMode: false });
    const engine = { api: { getContainer: () => ({ getArchive: async () => answer }) } };
    expect([await fileIn(engine, "node", "/a"), answer.readableEnded]).to.deep.equal(["text", true]);
  });
});
