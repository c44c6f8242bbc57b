import { listOfProblems, PermanentError } from "../../base/errors.js";
import { waitFor } from "../../base/waiting.js";
import { unlessForbidden } from "../../kubernetes/client.js";
import { isBuiltIn } from "../built-in-kinds.js";
import { deletesItself, field, groupOf, listAt, type Manifest, typeOf } from "../manifest.js";
import { type Observed, observe } from "./observe.js";
import { podFailureReason } from "./pod-failure.js";
import { type NotReady, notReadyReason, promisesReady } from "./readiness.js";
import type { Session } from "./session.js";

const CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
const EXPLAIN_EVERY_MS = 3000;
const EXPLAIN_SECONDS = 10;
const MOST_EXPLAINED = 5;

interface Unready extends NotReady {
  readonly entry: Observed;
}

async function explain({ client, signal }: Session, unready: readonly Unready[]): Promise<string> {
  const reader = { client, signal: AbortSignal.any([signal, AbortSignal.timeout(EXPLAIN_SECONDS * 1000)]) };
  const lines = unready.map(async ({ entry: { key, live }, reason }, index) => {
    // Best effort: this only adds detail to a failure.
    const failure =
      live && index < MOST_EXPLAINED ? await podFailureReason(reader, live).catch(() => undefined) : undefined;
    return `${key}: ${reason}${failure ? `; ${failure}` : ""}`;
  });
  return listOfProblems(await Promise.all(lines));
}

/** Waits until `rule` finds each of the objects ready. A failure says which are not ready, and why. */
export async function awaitObjects(
  session: Session,
  entries: readonly Observed[],
  rule: (live: Manifest) => NotReady | undefined,
): Promise<void> {
  const unreadyIn = (observed: readonly Observed[]): Unready[] =>
    observed.flatMap((entry) => {
      // A finished Job may delete itself between two looks.
      const expired = deletesItself(entry.object);
      const notReady = entry.live ? rule(entry.live) : expired ? undefined : { reason: "it was deleted", final: true };
      return notReady ? [{ ...notReady, entry }] : [];
    });
  let unready = unreadyIn(entries);
  if (unready.length === 0) return;
  let explainedAt = Date.now();
  try {
    await waitFor("objects to be ready", session, async (signal) => {
      const objects = unready.map(({ entry }) => entry.object);
      unready = unreadyIn(await observe({ ...session, signal }, objects));
      if (unready.length === 0 || unready.some(({ final }) => final)) return undefined;
      if (Date.now() - explainedAt > EXPLAIN_EVERY_MS) {
        session.operation.status(`waiting for ${(await explain(session, unready.slice(0, 1))).split("\n")[0]}`);
        explainedAt = Date.now();
      }
      return "not ready";
    });
  } catch (error) {
    if (session.signal.aborted || error instanceof PermanentError) throw error;
    const advice = "If the machine is only slow, raise timeoutSeconds.";
    throw new Error(`Not ready after ${session.timeoutSeconds} s:\n${await explain(session, unready)}\n${advice}`);
  }
  const failed = unready.filter(({ final }) => final);
  if (failed.length > 0) throw new PermanentError(await explain(session, failed));
}

async function typesPromisingReady({ client, signal }: Session, entries: readonly Observed[]): Promise<Set<string>> {
  const custom = entries.flatMap(({ served }) => (served && !isBuiltIn(served.apiVersion) ? [served] : []));
  const types = new Set<string>();
  for (const [type, served] of new Map(custom.map((served) => [typeOf(served), served]))) {
    const name = `${served.name}.${groupOf(served.apiVersion)}`;
    const crd = await client.find(`${CRDS}/${name}`, signal).catch(unlessForbidden);
    if (promisesReady(crd)) types.add(type);
  }
  return types;
}

export async function awaitReady(session: Session, entries: readonly Observed[]): Promise<void> {
  const promising = await typesPromisingReady(session, entries);
  await awaitObjects(session, entries, (live) => notReadyReason(live, promising.has(typeOf(live))));
}

/** Waits for the Services behind the webhooks among `objects` to have a ready endpoint. */
export async function awaitWebhooks(session: Session, objects: readonly Manifest[]): Promise<void> {
  const webhooks = objects.flatMap((object) => listAt(object, "webhooks"));
  for (const webhook of webhooks) {
    const [namespace, name] = ["namespace", "name"].map((part) => field(webhook, `clientConfig.service.${part}`));
    if (!name) continue;
    await waitFor(`the webhook ${webhook.name}`, session, async (signal) => {
      const service = await session.client.find(`/api/v1/namespaces/${namespace}/services/${name}`, signal);
      if (field(service, "spec.type") === "ExternalName") return undefined;
      const path = `/apis/discovery.k8s.io/v1/namespaces/${namespace}/endpointslices`;
      const slices = await session.client.list(`${path}?labelSelector=kubernetes.io/service-name%3D${name}`, signal);
      const endpoints = slices.flatMap((slice) => listAt(slice, "endpoints"));
      if (endpoints.some((endpoint) => field(endpoint, "conditions.ready") !== false)) return undefined;
      const failure = service && (await podFailureReason({ ...session, signal }, selecting(service as Manifest)));
      return `Service ${namespace}/${name} has no ready pod${failure ? `; ${failure}` : ""}`;
    });
  }
}

/** A Service's selector, where a workload keeps its own. */
function selecting(service: Manifest): Manifest {
  return { ...service, spec: { selector: { matchLabels: field(service, "spec.selector") } } };
}
