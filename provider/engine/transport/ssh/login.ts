// Logs in to one machine.
import type { Duplex } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import ssh2, { type AnyAuthMethod, type Client, type ServerHostKeyAlgorithm } from "ssh2";
import { TimeoutError, withDeadline } from "../../base/waiting.js";
import type { HostKeyPins } from "../../spec/machine.js";
import { Authentication, type Credential, credentialsFor } from "./credentials.js";
import { refused, SshError, unreachable } from "./errors.js";
import { hostKeyCheck, keyOfBlob, signsWith } from "./host-keys.js";
import type { Environment, Hop } from "./route.js";

const CONNECT_SECONDS = 20;
const TRIES_WHEN_TURNED_AWAY = 3;

export interface Login {
  readonly client: Client;
  readonly stream: Duplex;
}

interface HandshakeOptions {
  readonly credentials: readonly Credential[];
  readonly algorithms: readonly ServerHostKeyAlgorithm[];
  problemWith(key: string): SshError | undefined;
  pin(key: string): void;
}

function handshake(hop: Hop, stream: Duplex, options: HandshakeOptions, signal: AbortSignal): Promise<Client> {
  const client = new ssh2.Client();
  const authentication = new Authentication(hop, options.credentials);
  let key: string | undefined;
  let problem: SshError | undefined;
  let isEncrypted = false;

  const explain = (error: Error & { level?: string }): SshError => {
    if (problem) return problem;
    if (error.level === "client-authentication") return authentication.failure();
    if (/too many authentication/i.test(error.message)) return authentication.failure("too many keys were tried");
    if (isEncrypted) return refused(hop, `it hung up during the login (${error.message})`);
    if (!/no matching/.test(error.message)) return refused(hop, `it did not answer as sshd does (${error.message})`);
    const fix = "Allow a standard algorithm in its sshd_config.";
    return new SshError("configuration", `${hop.property}.host: ${hop.title}: ${error.message}. ${fix}`);
  };

  return new Promise<Client>((resolve, reject) => {
    const hungUp = (): void => reject(explain(new Error("connection closed")));
    signal.throwIfAborted();
    signal.addEventListener("abort", () => reject(signal.reason));
    client
      .on("ready", () => resolve(client))
      // After an agent's failure the library goes on to the next credential.
      .on("error", (error) => error.level === "agent" || reject(explain(error)))
      // A jump host's channel ends, and stays open.
      .on("end", hungUp)
      .on("close", hungUp)
      .on("change password", () => reject(authentication.failure("the password has expired")))
      .once("handshake", () => {
        // Only now has the machine proved that the key is its own.
        isEncrypted = true;
        if (key) options.pin(key);
      })
      .connect({
        sock: stream,
        username: hop.user,
        readyTimeout: 0,
        algorithms: { serverHostKey: [...options.algorithms] },
        hostVerifier: (blob: Buffer): boolean => {
          key ??= keyOfBlob(blob);
          problem = options.problemWith(key);
          return !problem && key === keyOfBlob(blob);
        },
        authHandler: (methods, _partial, next) => next(authentication.next(methods) as AnyAuthMethod),
      });
  }).catch((error: unknown) => {
    stream.destroy();
    throw error;
  });
}

async function negotiate(
  hop: Hop,
  open: (signal: AbortSignal) => Promise<Duplex>,
  pins: HostKeyPins,
  credentials: readonly Credential[],
  signal: AbortSignal,
): Promise<Login> {
  const check = hostKeyCheck(hop, pins);
  const seen: string[] = [];
  const unseen = (): ServerHostKeyAlgorithm[] =>
    check.algorithms.filter((algorithm) => !seen.some((key) => signsWith(key, algorithm)));
  const problemWith = (key: string): SshError | undefined => {
    seen.push(key);
    return check.problemWith(key);
  };
  const pin = (key: string): void => {
    pins[hop.pinName] = key;
  };
  let mismatch: SshError | undefined;

  for (let tries = 1; ; tries++) {
    const stream = await open(signal);
    try {
      const options = { credentials, algorithms: unseen(), problemWith, pin };
      return { stream, client: await handshake(hop, stream, options, signal) };
    } catch (error) {
      if (!(error instanceof SshError)) throw error;
      if (error.kind === "host-key") mismatch ??= error;
      if (error.kind === "host-key" && check.isTypeUnknown && unseen().length > 0) continue;
      if (mismatch && ["host-key", "configuration"].includes(error.kind)) throw mismatch;
      // sshd hangs up on some when many log in at once, as all the nodes behind one jump host do.
      if (error.kind !== "refused" || seen.length > 0 || tries >= TRIES_WHEN_TURNED_AWAY) throw error;
      await sleep(tries * (200 + Math.random() * 200), undefined, { signal });
    }
  }
}

export async function logIn(
  hop: Hop,
  open: (signal: AbortSignal) => Promise<Duplex>,
  pins: HostKeyPins,
  environment: Environment,
  signal: AbortSignal,
): Promise<Login> {
  const credentials = credentialsFor(hop, environment);
  try {
    return await withDeadline(signal, CONNECT_SECONDS, "timed out", (limited) =>
      negotiate(hop, open, pins, credentials, limited),
    );
  } catch (error) {
    throw error instanceof TimeoutError ? unreachable(hop, `no login within ${CONNECT_SECONDS} s`) : error;
  }
}
