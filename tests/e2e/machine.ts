// The engine and its machine, as a developer uses them beside a cluster.
import { execFile } from "node:child_process";
import { once } from "node:events";
import { createServer, get } from "node:http";
import { text } from "node:stream/consumers";
import { promisify } from "node:util";
import { askLab } from "../lab/control.js";
import { GUEST, isInLab, REGISTRY } from "../lab/layout.js";
import { freePorts } from "../support/ports.js";

/** The lab forwards only TCP to its loopback, so UDP is published on the guest's own address. */
export const UDP = isInLab() ? { listen: "0.0.0.0", address: GUEST } : { listen: "127.0.0.1", address: "127.0.0.1" };

export async function dockerCli(args: string[], stdin = "") {
  // On SIGTERM the CLI can exit with 0, as if its command had ended.
  const running = promisify(execFile)("docker", args, { timeout: 600_000, killSignal: "SIGKILL" });
  running.child.stdin.on("error", () => undefined).end(stdin);
  return (await running).stdout.trim();
}

export const onNode = (node: string, script: string) => dockerCli(["exec", node, "sh", "-c", script]);

export async function pullBusybox() {
  const source = isInLab() ? `${REGISTRY}/library/busybox` : "busybox";
  await dockerCli(["pull", source]);
  await dockerCli(["tag", source, "busybox"]);
}

/** An image whose file /word holds `word`. */
export const buildImage = (tag: string, word: string) =>
  dockerCli(["build", "--quiet", "--tag", tag, "-"], `FROM busybox\nRUN echo ${word} >/word\n`);

/** The lab's guest gets the folder at the same path, as a desktop engine would. Returns the way to undo that. */
export async function shareFolder(path: string) {
  if (!isInLab()) return async () => undefined;
  await askLab("shell", `mkdir -p '${path}' && mount -t hostfs -o 'hostfs=${path}' none '${path}'`);
  return () => askLab("shell", `umount '${path}'`);
}

/** A web server on the engine's machine that answers `word`. */
export async function serveOnMachine(word: string) {
  const [port] = await freePorts(1);
  if (isInLab()) {
    const script = `echo ${word} >/tmp/index.html; exec httpd -f -p ${port} -h /tmp`;
    const id = await dockerCli(["run", "--detach", "--network=host", "busybox", "sh", "-c", script]);
    return { port, close: () => dockerCli(["rm", "--force", id]) };
  }
  const server = createServer((_, response) => response.end(word)).listen(port, "0.0.0.0");
  await once(server, "listening");
  return { port, close: async () => server.close() };
}

/** As a browser does, for which any name under `localhost` is loopback. */
export async function browse(url: string) {
  const { host, port, pathname: path } = new URL(url);
  const request = get({
    host: "127.0.0.1",
    port,
    path,
    headers: { host },
    agent: false,
    signal: AbortSignal.timeout(20_000),
  });
  const [response] = await once(request, "response");
  return (await text(response)).trim();
}
