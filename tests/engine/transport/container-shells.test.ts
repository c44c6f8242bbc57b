import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { constants } from "node:os";
import { json } from "node:stream/consumers";
import { expect } from "chai";
import Docker from "dockerode";
import { ContainerShells } from "../../../provider/engine/transport/container-shells.js";
import { execute, WholeInput } from "../../../provider/engine/transport/host.js";
import { skip } from "../../support/programs.js";
import { eventually } from "../../support/waiting.js";
import { hostContract } from "./contract.js";

/** An engine's exec calls, for a container that is this machine. */
function execServer() {
  const execs = [];
  const server = createServer(async (request, response) => {
    const [, id] = /^\/exec\/(\d+)/.exec(request.url) ?? [];
    if (id) response.end(JSON.stringify({ Running: false, ExitCode: execs[id].code ?? null }));
    else response.writeHead(201).end(JSON.stringify({ Id: `${execs.push(await json(request)) - 1}` }));
  });
  server.on("upgrade", async (request, socket, head) => {
    const exec = execs[/\d+/.exec(request.url)[0]];
    for (let left = request.headers["content-length"] - head.length; left > 0; )
      left -= (await once(socket, "data"))[0].length;
    socket.on("error", () => undefined).write("HTTP/1.1 101 UPGRADED\r\nConnection: Upgrade\r\nUpgrade: tcp\r\n\r\n");
    const child = spawn(exec.Cmd[0], exec.Cmd.slice(1), { detached: true });
    exec.child = child;
    socket.pipe(child.stdin.on("error", () => undefined));
    for (const stream of [1, 2]) {
      child.stdio[stream].on("data", (chunk) => {
        const header = Buffer.from([stream, 0, 0, 0, 0, 0, 0, 0]);
        header.writeUInt32BE(chunk.length, 4);
        socket.write(Buffer.concat([header, chunk]));
      });
    }
    child.on("close", (code, signal) => {
      exec.code = code ?? 128 + constants.signals[signal];
      socket.end();
    });
  });
  const killAll = () => {
    for (const { child, code } of execs) if (code === undefined) process.kill(-child.pid, "SIGKILL");
  };
  return { server, execs, killAll };
}

describe("commands in a container's open shells", () => {
  const { server, execs, killAll } = execServer();
  const { signal } = new AbortController();
  let host: ContainerShells;

  before(async function () {
    if (process.platform !== "linux" || process.getuid?.() !== 0) skip(this, "it needs root on Linux");
    await once(server.listen(0, "127.0.0.1"), "listening");
    const api = new Docker({ host: "127.0.0.1", port: server.address().port });
    host = new ContainerShells({ api, streams: api }, "a");
  });
  after(() => {
    killAll();
    server.close();
  });

  it("take one exec for many, and leave nothing to the next", async () => {
    const stdin = new WholeInput("echo injected\n_\n'\0".repeat(20_000));
    expect(await host.run(["sh", "-c", "cd /tmp; exit 3"], { signal, stdin })).to.include({ code: 3, stdout: "" });
    expect(await execute(host, ["cat"], { signal })).to.equal("");
    expect(await execute(host, ["cat"], { signal, stdin: new WholeInput("grüß\0") })).to.equal("grüß\0");
    expect((await host.run(["exit"], { signal })).code).to.equal(127);
    expect(execs).to.have.length(1);
  });

  it("fail when the container stops, and go on when it is back", async () => {
    const running = host.run(["sleep", "600"], { signal }).catch(String);
    killAll();
    expect(await running).to.include("a stopped");
    expect(await execute(host, ["echo", "back"], { signal })).to.equal("back\n");
  });

  it("end their shells when they are closed", async () => {
    host.close();
    await eventually(0, async () => execs.at(-1).code);
  });

  hostContract(() => host);
});
