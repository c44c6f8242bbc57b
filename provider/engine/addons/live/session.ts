import { setMaxListeners } from "node:events";
import type { Consent } from "../../base/data-loss.js";
import { codeOf, messageOf, PermanentError } from "../../base/errors.js";
import type { Operation } from "../../base/operation.js";
import { withDeadline } from "../../base/waiting.js";
import { hasStatus, KubernetesClient } from "../../kubernetes/client.js";
import { Discovery } from "../../kubernetes/discovery.js";
import { accessOf, type KubeContext } from "../../kubernetes/kubeconfig.js";

const GREETING_SECONDS = 20;

/** Nothing is at the address, or what is there is not the cluster that the kubeconfig was made for. */
const NOT_THERE = [
  "ECONNREFUSED",
  "ENOTFOUND",
  "UNABLE_TO_VERIFY_LEAF_SIGNATURE",
  "CERT_SIGNATURE_FAILURE",
  "SELF_SIGNED_CERT_IN_CHAIN",
];

export interface SessionOptions {
  readonly timeoutSeconds: number;
  readonly skipAwait: boolean;
}

/** An open connection to a cluster. */
export interface Session extends SessionOptions {
  readonly client: KubernetesClient;
  readonly discovery: Discovery;
  readonly operation: Operation;
  readonly signal: AbortSignal;
  /** The namespace of the kubeconfig's context. */
  readonly namespace: string;
  readonly kubernetesVersion: string;
  /** Without it, no deletion takes data along. */
  readonly consent?: Consent;
}

export class UnreachableError extends PermanentError {
  /** False when the cluster may well be there: it is slow, unwell or beyond a broken network. */
  readonly nothingThere: boolean;

  constructor(server: string, cause: unknown) {
    super(`Cannot reach the cluster at ${new URL(server).origin}: ${messageOf(cause)}`, { cause });
    this.nothingThere = NOT_THERE.includes(codeOf(cause) ?? "");
  }
}

/** Runs `task` on a cluster that has answered. Throws an `UnreachableError` when it does not. */
export async function withSession<T>(
  context: KubeContext,
  waiting: SessionOptions,
  operation: Operation,
  task: (session: Session) => Promise<T>,
): Promise<T> {
  const signal = AbortSignal.any([operation.signal]);
  setMaxListeners(0, signal);
  const client = new KubernetesClient(await accessOf(context));
  try {
    const seconds = Math.min(GREETING_SECONDS, waiting.timeoutSeconds);
    const { gitVersion } = await withDeadline(signal, seconds, `no answer in ${seconds} s`, (limited) =>
      client.get<{ gitVersion: string }>("/version", limited),
    ).catch((error: unknown) => {
      signal.throwIfAborted();
      const refused = hasStatus(error, 401);
      throw new UnreachableError(context.server, refused ? "it does not accept the kubeconfig's credentials" : error);
    });
    return await task({
      timeoutSeconds: waiting.timeoutSeconds,
      skipAwait: waiting.skipAwait,
      client,
      discovery: new Discovery(client, signal),
      operation,
      signal,
      namespace: context.namespace,
      kubernetesVersion: gitVersion.replace(/^v/, ""),
    });
  } finally {
    client.close();
  }
}
