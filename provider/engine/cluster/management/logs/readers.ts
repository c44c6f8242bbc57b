// What goes into an archive of logs. It has no object's spec and no log of the user's own pods: those can hold secrets.
import pMap from "p-map";
import { messageOf } from "../../../base/errors.js";
import { withDeadline } from "../../../base/waiting.js";
import type { LogReaders } from "../../../drivers/management.js";
import type { KubernetesClient, ObjectMeta } from "../../../kubernetes/client.js";
import { program } from "../../../node/paths.js";
import { execute, type Host } from "../../../transport/host.js";

/** Texts, by their paths in the archive. */
export type Logs = Record<string, string>;

export const LINES = 2000;
const READ_SECONDS = 60;
const UNITS = ["kubelet", "localcluster-runtime", "localcluster-agent"];
const SYSTEM_LOGS = ["find", "/var/log/pods", "-path", "/var/log/pods/kube-system_*", "-name", "*.log"];

/** A part that cannot be read says why, in its place. */
export async function readAll(readers: LogReaders, signal: AbortSignal): Promise<Logs> {
  const read = async ([path, reader]: [string, LogReaders[string]]): Promise<[string, string]> => [
    path,
    await withDeadline(signal, READ_SECONDS, "no answer", reader).catch(
      (error: unknown) => `Could not be read: ${messageOf(error)}`,
    ),
  ];
  return Object.fromEntries(await pMap(Object.entries(readers), read, { concurrency: 4, signal }));
}

/** From the node itself, so they are there when the API is not. */
export async function nodeReaders(host: Host, outer: AbortSignal): Promise<LogReaders> {
  const run =
    (...argv: string[]) =>
    (signal: AbortSignal) =>
      execute(host, argv, { signal });
  // Whatever keeps the pods' logs from being listed, the rest is still worth reading.
  const pods = await withDeadline(outer, READ_SECONDS, "", run(...SYSTEM_LOGS)).catch(() => "");
  const journal = ["journalctl", `--lines=${LINES}`, "--output=short-iso", "--no-hostname", "--no-pager", "--quiet"];
  const folder = `nodes/${host.name}`;
  const readers: LogReaders = {};
  for (const unit of UNITS) readers[`${folder}/${unit}.log`] = run(...journal, `--unit=${unit}`);
  readers[`${folder}/record.txt`] = run(program("record"));
  readers[`${folder}/disk.txt`] = run("df", "--human-readable", "/var");
  readers[`${folder}/routes.txt`] = run("ip", "route");
  for (const file of pods.split("\n").filter(Boolean))
    readers[`${folder}/pods/${file.replace(/.*kube-system_/, "")}`] = run("tail", `--lines=${LINES}`, "--", file);
  return readers;
}

interface Listed {
  readonly metadata: ObjectMeta;
  readonly spec?: { readonly nodeName?: string };
  readonly status?: {
    readonly phase?: string;
    readonly conditions?: readonly { type: string; status: string; message?: string }[];
    readonly containerStatuses?: readonly {
      name: string;
      restartCount: number;
      state: Record<string, { reason?: string }>;
    }[];
  };
}

interface Event {
  readonly type: string;
  readonly reason: string;
  readonly message: string;
  readonly lastTimestamp?: string;
  readonly involvedObject: { kind: string; namespace?: string; name: string };
}

export function apiReaders(api: KubernetesClient): LogReaders {
  const lines =
    <T>(path: string, line: (item: T) => string | string[]) =>
    async (signal: AbortSignal) =>
      (await api.list<T>(path, signal)).flatMap(line).join("\n");
  return {
    "api/nodes.txt": lines<Listed>("/api/v1/nodes", ({ metadata, status }) =>
      (status?.conditions ?? []).map((each) => `${metadata.name} ${each.type}=${each.status} ${each.message ?? ""}`),
    ),
    "api/pods.txt": lines<Listed>("/api/v1/pods", ({ metadata, spec, status }) => {
      const containers = (status?.containerStatuses ?? []).map(({ name, restartCount, state }) => {
        const [kind, details] = Object.entries(state)[0] ?? [];
        return `${name}: ${details?.reason ?? kind}, ${restartCount} restarts`;
      });
      return `${metadata.namespace}/${metadata.name} ${status?.phase} on ${spec?.nodeName ?? "no node"} (${containers.join("; ")})`;
    }),
    "api/events.txt": lines<Event>(
      "/api/v1/events",
      ({ type, reason, message, lastTimestamp, involvedObject: on }) =>
        `${lastTimestamp ?? "-"} ${type} ${reason} ${on.kind} ${on.namespace ?? ""}/${on.name}: ${message}`,
    ),
  };
}

/** The values of the cluster's Secrets, so that they can be hidden wherever a program has logged one. */
export async function secretsOf(api: KubernetesClient, signal: AbortSignal): Promise<string[]> {
  const secrets = await api.list<{ type: string; data?: Record<string, string> }>("/api/v1/secrets", signal);
  return secrets
    .filter(({ type }) => type !== "bootstrap.kubernetes.io/token")
    .flatMap(({ data = {} }) => Object.entries(data))
    .flatMap(([key, value]) => (key === "namespace" ? [] : [value, Buffer.from(value, "base64").toString()]));
}
