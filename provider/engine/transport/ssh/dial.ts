// Opens the stream that SSH is spoken on: a socket, or a channel of the jump host before.
import { once } from "node:events";
import { connect, type Socket } from "node:net";
import type { Duplex } from "node:stream";
import type { Client } from "ssh2";
import { codeOf, messageOf } from "../../base/errors.js";
import { refused, SshError, unreachable } from "./errors.js";
import type { Hop } from "./route.js";

const ADMINISTRATIVELY_PROHIBITED = 1;

export async function dial(hop: Hop, signal: AbortSignal): Promise<Socket> {
  const socket = connect({ host: hop.hostName, port: hop.port, noDelay: true });
  try {
    await once(socket, "connect", { signal });
    return socket;
  } catch (error) {
    socket.destroy();
    signal.throwIfAborted();
    const code = codeOf(error) ?? messageOf(error);
    if (code === "ECONNREFUSED") throw refused(hop, "nothing listens there");
    throw unreachable(hop, code === "ENOTFOUND" ? "there is no such name" : code);
  }
}

function tunnelError(hop: Hop, jump: Hop, error: Error): SshError {
  if ("reason" in error && error.reason === ADMINISTRATIVELY_PROHIBITED) {
    const fix = "Check AllowTcpForwarding and PermitOpen in its sshd_config.";
    return new SshError("refused", `${jump.property}: ${jump.title} will not forward to ${hop.title}. ${fix}`);
  }
  const why = `the jump host says "${error.message.replace(/^.*failure: /, "")}"`;
  return /refused/i.test(why) ? refused(hop, why) : unreachable(hop, why);
}

export function tunnel(hop: Hop, jump: Hop, client: Client, signal: AbortSignal): Promise<Duplex> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    signal.addEventListener("abort", () => reject(signal.reason));
    client.forwardOut("127.0.0.1", 0, hop.hostName, hop.port, (error, channel) =>
      error ? reject(tunnelError(hop, jump, error)) : resolve(channel),
    );
  });
}
