import { once } from "node:events";
import { mkdirSync, renameSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { expect } from "chai";
import { tell } from "../../../../provider/engine/drivers/qemu/monitor.js";
import { scratchFolder } from "../../../support/scratch.js";
import { failureOf } from "./samples.js";

describe("QEMU's monitor", () => {
  const scratch = scratchFolder();
  let server;
  afterEach(() => server.close());

  /** Serves in a folder whose path is too long for a socket. */
  async function serve(listener, options = {}) {
    const folder = join(scratch.path, "long".repeat(30));
    mkdirSync(folder);
    server = createServer(options, listener);
    await once(server.listen(join(scratch.path, "s")), "listening");
    renameSync(join(scratch.path, "s"), join(folder, "monitor.sock"));
    return folder;
  }
  const answering = (answer) => (socket) => {
    socket.write('{"QMP":{}}\r\n');
    socket.on("data", (data) => socket.write(`${data}`.includes("qmp_capabilities") ? '{"return":{}}\r\n' : answer));
  };

  it("tells the answer from events", async () => {
    const folder = await serve(answering('{"event":"STOP"}\r\n{"return":{"running":false}}\r\n'));
    expect(await tell(folder, "query-status")).to.eql({ running: false });
  });

  it("passes on a refusal", async () => {
    const folder = await serve(answering('{"error":{"desc":"no such device"}}\r\n'));
    expect(await failureOf(tell(folder, "netdev_del"))).to.include("no such device");
  });

  it("has no answer from a QEMU that ends with our words unread", async () => {
    const leave = (socket) => socket.write('{"QMP":{}}\r\n', () => setTimeout(() => socket.destroy(), 50));
    expect(await tell(await serve(leave, { pauseOnConnect: true }), "query-status")).to.equal(undefined);
  });

  it("has no answer from the socket that a killed QEMU left", async () => {
    const folder = await serve(answering('{"return":{}}\r\n'));
    await once(server.close(), "close");
    expect(await tell(folder, "query-status")).to.equal(undefined);
  });
});
