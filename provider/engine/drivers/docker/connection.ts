import { spawn } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { Agent, type ClientRequest } from "node:http";
import { Agent as TlsAgent } from "node:https";
import { join } from "node:path";
import { Duplex } from "node:stream";
import type Docker from "dockerode";
import { codeOf, PermanentError } from "../../base/errors.js";
import { hostOf } from "../../base/subnets.js";
import type { EngineAddress } from "../../spec/identity.js";

type Options = Docker.DockerOptions & { agent?: Agent; pathPrefix?: string };

/** Goes through the user's own ssh, as the Docker CLI does: dockerode's would check no host key. */
class SshAgent extends Agent {
  constructor(private readonly url: URL) {
    super();
  }

  override createConnection(): Duplex {
    const { username, port } = this.url;
    const login = [...(username ? ["-l", decodeURIComponent(username)] : []), ...(port ? ["-p", port] : [])];
    const options = ["-T", "-o", "BatchMode=yes", "-o", "ConnectTimeout=30", "-o", "ServerAliveInterval=30"];
    const ssh = spawn("ssh", [...options, ...login, "--", hostOf(this.url), "docker", "system", "dial-stdio"]);
    const socket = new Duplex({
      read: () => ssh.stdout.resume(),
      write: (chunk, _encoding, done) => ssh.stdin.write(chunk, () => done()),
      final: (done) => ssh.stdin.end(done),
      destroy: (error, done) => {
        ssh.kill();
        done(error);
      },
    });
    let stderr = "";
    ssh.stdin.on("error", () => undefined);
    ssh.stdout.on("data", (chunk: Buffer) => socket.push(chunk) || ssh.stdout.pause());
    ssh.stderr.on("data", (chunk: Buffer) => {
      stderr += chunk;
    });
    ssh.on("error", (error) => socket.destroy(error));
    ssh.on("close", (code) => (code ? socket.destroy(new Error(stderr.trim())) : socket.push(null)));
    let idle: NodeJS.Timeout | undefined;
    ssh.stdout.on("data", () => idle?.refresh());
    socket.on("close", () => clearTimeout(idle));
    function limitIdleness(milliseconds: number): Duplex {
      clearTimeout(idle);
      idle = milliseconds > 0 ? setTimeout(() => socket.emit("timeout"), milliseconds).unref() : undefined;
      return socket;
    }
    return Object.assign(socket, { setTimeout: limitIdleness });
  }
}

function tlsAgent({ directory, verify }: NonNullable<EngineAddress["tls"]>): Agent {
  const [ca, cert, key] = ["ca", "cert", "key"].map((name) => {
    const path = join(directory, `${name}.pem`);
    try {
      return existsSync(path) ? readFileSync(path) : undefined;
    } catch (cause) {
      // After a `PermanentError`, a preview goes on without the engine.
      throw new PermanentError(`Could not read ${path} (${codeOf(cause)}). Let this user read it.`, { cause });
    }
  });
  return new TlsAgent({ ca, cert, key, rejectUnauthorized: verify });
}

/** dockerode waits for ever for the rest of an answer that has broken off. It hears only of the request's errors. */
function failingOnTruncatedResponses(agent: Agent): Agent {
  const { addRequest } = agent as Agent & { addRequest(request: ClientRequest, options: object): void };
  return Object.assign(agent, {
    addRequest(request: ClientRequest, options: object): void {
      const fail = (cause: Error): boolean =>
        request.emit("error", Object.assign(new Error("the engine's answer broke off"), { code: codeOf(cause) }));
      request.on("response", (response) => response.on("error", fail));
      addRequest.call(agent, request, options);
    },
  });
}

/** With the settings of Node's own agent. */
const plainAgent = (): Agent => new Agent({ keepAlive: true, timeout: 5000 });

// dockerode fills in from the environment whatever is not named here.
const NOTHING: Options = {
  host: undefined,
  ca: undefined,
  cert: undefined,
  key: undefined,
  protocol: "http",
  pathPrefix: "/",
};

function route({ host, tls }: EngineAddress): Options {
  const socketPath = /^(?:unix|npipe):\/\/(.+)/.exec(host)?.[1];
  if (socketPath) return { ...NOTHING, socketPath };
  const url = URL.canParse(host) ? new URL(host) : undefined;
  if (url?.protocol === "ssh:" && !url.password) return { ...NOTHING, host: "docker", agent: new SshAgent(url) };
  if (url?.protocol !== "tcp:" || url.password) {
    throw new PermanentError("DOCKER_HOST must start with unix://, npipe://, tcp:// or ssh://, and hold no password.");
  }
  const plain = { ...NOTHING, host: hostOf(url), port: url.port || (tls ? 2376 : 2375) };
  return tls ? { ...plain, protocol: "https", agent: tlsAgent(tls) } : plain;
}

export function transportOptions(address: EngineAddress): Options {
  const { agent = plainAgent(), ...rest } = route(address);
  return { ...rest, agent: failingOnTruncatedResponses(agent) };
}

/** The name of the engine's machine, when that is not this one. */
export function remoteHostOf({ host }: EngineAddress): string | undefined {
  const name = /^(tcp|ssh):/.test(host) ? new URL(host).hostname : "localhost";
  return /^(localhost|127\.[\d.]+|\[::1\])$/.test(name) ? undefined : name;
}
