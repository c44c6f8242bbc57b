// Why a workload's pods are not running, in the words that a user would look up next.
import { isRecord } from "../../base/unknown.js";
import { field, listAt, type Manifest, typeOf } from "../manifest.js";
import { conditionOf } from "./readiness.js";
import type { Session } from "./session.js";

const LOG_LINES = 10;
const STARTING = ["ContainerCreating", "PodInitializing"];

type Reader = Pick<Session, "client" | "signal">;

function selectorOf(workload: Manifest): string {
  const labels = field(workload, "spec.selector.matchLabels");
  const expressions = listAt(workload, "spec.selector.matchExpressions").map(({ key, operator, values }) => {
    if (operator === "Exists") return key;
    return operator === "DoesNotExist" ? `!${key}` : `${key} ${String(operator).toLowerCase()} (${values})`;
  });
  return [...Object.entries(isRecord(labels) ? labels : {}).map((pair) => pair.join("=")), ...expressions].join(",");
}

const podsPath = ({ metadata }: Manifest): string => `/api/v1/namespaces/${metadata.namespace}/pods`;

async function lastLines({ client, signal }: Reader, pod: Manifest, name: unknown, previous: boolean): Promise<string> {
  const query = `container=${name}&tailLines=${LOG_LINES}&limitBytes=4096&previous=${previous}`;
  // Best effort: the node may not answer, and the exit code is reported without the log.
  return client.send("GET", `${podsPath(pod)}/${pod.metadata.name}/log?${query}`, { signal }).catch(() => "");
}

async function containerFailureReason(reader: Reader, pod: Manifest): Promise<string | undefined> {
  for (const status of [...listAt(pod, "status.initContainerStatuses"), ...listAt(pod, "status.containerStatuses")]) {
    const waiting = field(status, "state.waiting.reason");
    const ended =
      field(status, "state.terminated") ?? (status.ready ? undefined : field(status, "lastState.terminated"));
    if (typeof waiting === "string" && waiting !== "CrashLoopBackOff" && !STARTING.includes(waiting)) {
      const message = field(status, "state.waiting.message") ?? status.image;
      return `container ${status.name} cannot start (${waiting}): ${message}`;
    }
    if (!isRecord(ended) || (ended.exitCode === 0 && waiting !== "CrashLoopBackOff")) continue;
    const log = await lastLines(reader, pod, status.name, field(status, "state.terminated") === undefined);
    const lines = (log || String(ended.message ?? "")).trimEnd();
    const tail = lines ? `. Its last lines:\n${lines.replace(/^/gm, "    ")}` : "";
    return `container ${status.name} exited with code ${ended.exitCode} (${waiting ?? ended.reason})${tail}`;
  }
  return undefined;
}

/** A failed mount, a failed probe or a refused pod shows only as an event. */
async function lastWarning({ client, signal }: Reader, { metadata }: Manifest): Promise<string | undefined> {
  const selector = encodeURIComponent(`involvedObject.uid=${metadata.uid},type=Warning`);
  const path = `/api/v1/namespaces/${metadata.namespace}/events?fieldSelector=${selector}`;
  const events = await client.list<{ lastTimestamp?: string; reason: string; message: string }>(path, signal);
  const last = events.sort((a, b) => (a.lastTimestamp ?? "").localeCompare(b.lastTimestamp ?? "")).at(-1);
  return last && `${last.reason}: ${last.message}`;
}

async function failureReasonOf(reader: Reader, pod: Manifest): Promise<string | undefined> {
  const scheduled = conditionOf(pod, "PodScheduled");
  if (scheduled?.status === "False") return `cannot be scheduled: ${scheduled.message}`;
  return (await containerFailureReason(reader, pod)) ?? lastWarning(reader, pod);
}

/** Names one pod of a workload that is not ready, and says why. */
export async function podFailureReason(reader: Reader, live: Manifest): Promise<string | undefined> {
  const selector = selectorOf(live);
  if (typeOf(live) !== "Pod" && (selector === "" || !live.metadata.namespace)) return undefined;
  const path = `${podsPath(live)}?labelSelector=${encodeURIComponent(selector)}`;
  const pods = typeOf(live) === "Pod" ? [live] : await reader.client.list<Manifest>(path, reader.signal);
  const unready = pods.filter((pod) => conditionOf(pod, "Ready")?.status !== "True" && !pod.metadata.deletionTimestamp);
  for (const pod of unready.slice(0, 5)) {
    const failure = await failureReasonOf(reader, pod);
    if (failure) return `pod ${pod.metadata.name}: ${failure}`;
  }
  const [first] = unready;
  return first ? `pod ${first.metadata.name} is ${field(first, "status.phase")}` : lastWarning(reader, live);
}
