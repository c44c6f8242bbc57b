import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer, type Server } from "node:http";
import { delimiter, join } from "node:path";
import { mock } from "node:test";
import { expect } from "chai";
import Docker from "dockerode";
import { transportOptions } from "../../../../provider/engine/drivers/docker/connection.js";
import { ContainerHost } from "../../../../provider/engine/transport/container-host.js";
import { bounded } from "../../../../provider/engine/transport/host.js";
import { serveRoutes } from "../../../support/file-server.js";
import { scratchFolder } from "../../../support/scratch.js";
import { waitOptions } from "../../../support/waiting.js";

describe("an engine that hangs", () => {
  const folder = scratchFolder();

  it("keeps no cancelled command waiting for its start", async () => {
    const cancelled = new AbortController();
    const server = await serveRoutes({
      "/containers/a/exec": (_, response) => response.writeHead(201).end('{"Id": "1"}'),
      "/exec/1/start": () => cancelled.abort(new Error("enough")),
    });
    const api = new Docker(transportOptions({ host: server.url.replace("http", "tcp") }));
    const running = new ContainerHost({ api, streams: api }, "a").run(["true"], cancelled);
    expect(await running.catch(String).finally(server.close)).to.equal("Error: enough");
  });

  it("is given up on over ssh too", async () => {
    writeFileSync(join(folder.path, "ssh"), "#!/bin/sh\nexec sleep 600\n", { mode: 0o755 });
    const { PATH } = process.env;
    process.env.PATH = folder.path + delimiter + PATH;
    try {
      const api = new Docker({ ...transportOptions({ host: "ssh://127.0.0.1" }), timeout: 200 });
      expect(await api.info().catch(({ code }) => code)).to.equal("ECONNRESET");
    } finally {
      process.env.PATH = PATH;
    }
  });

  it("holds up no command for more than an hour", async () => {
    mock.timers.enable({ apis: ["setTimeout"] });
    const running = bounded({ name: "a", run: () => new Promise(() => undefined) }, 600).run(["tar"], waitOptions());
    mock.timers.tick(3_600_000);
    mock.timers.reset();
    expect(await running.catch(String)).to.include("`tar` on a did not finish in 3600 s");
  });
});

for (const [fault, spoil] of [
  ["is cut", (response) => response.destroy()],
  ["stalls", () => undefined],
]) {
  describe(`an engine whose answer ${fault} midway`, () => {
    const folder = scratchFolder();
    let server: Server;
    beforeEach(() => {
      server = createServer((_, response) => response.write("[", () => spoil(response)));
    });
    afterEach(() => {
      server.close();
      server.closeAllConnections();
    });
    const failureAt = (host) =>
      new Docker({ ...transportOptions({ host }), timeout: 500 }).listContainers().catch(({ code }) => code);

    it("fails the call over a socket", async () => {
      await once(server.listen(join(folder.path, "socket")), "listening");
      expect(await failureAt(`unix://${server.address()}`)).to.equal("ECONNRESET");
    });

    it("fails the call over TCP", async () => {
      await once(server.listen(0, "127.0.0.1"), "listening");
      expect(await failureAt(`tcp://127.0.0.1:${server.address().port}`)).to.equal("ECONNRESET");
    });
  });
}
