import { PermanentError } from "../../base/errors.js";
import { waitFor } from "../../base/waiting.js";
import { isBuiltIn } from "../built-in-kinds.js";
import { keyOf, type Manifest, typeOf } from "../manifest.js";
import type { Session } from "./session.js";

/** An operator that was just started may be about to add a kind. More likely, its name is a slip. */
const UNANNOUNCED_SECONDS = 30;

/** The error for an object whose kind the cluster does not serve in its version. */
export async function unservedKind({ discovery }: Session, object: Manifest): Promise<string> {
  const { apiVersion, kind } = object;
  const missing = `${keyOf(object)}: the cluster serves no ${kind} in ${apiVersion}.`;
  if (!isBuiltIn(apiVersion))
    return `${missing} Check its spelling, or add its CRD to this addon or to one in dependsOn.`;
  const other = await discovery.findInAnyVersion(apiVersion, kind);
  return `${missing} ${other ? `Use ${other.apiVersion}.` : "Check its apiVersion and kind."}`;
}

/** Waits until the cluster serves each object's kind in its version. `announced` are the types of our own CRDs. */
export async function awaitServed(
  session: Session,
  objects: readonly Manifest[],
  announced: Set<string>,
): Promise<void> {
  const { discovery } = session;
  for (const object of new Map(objects.map((one) => [`${one.apiVersion} ${one.kind}`, one])).values()) {
    const { apiVersion, kind } = object;
    if (await discovery.find(apiVersion, kind)) continue;
    const refusal = new PermanentError(await unservedKind(session, object));
    if (isBuiltIn(apiVersion)) throw refusal;
    const limit = announced.has(typeOf(object)) ? session.timeoutSeconds : UNANNOUNCED_SECONDS;
    const waitOptions = { signal: session.signal, timeoutSeconds: Math.min(session.timeoutSeconds, limit) };
    await waitFor(kind, waitOptions, async () => {
      discovery.forget();
      return (await discovery.find(apiVersion, kind)) ? undefined : refusal.message;
    }).catch(() => {
      session.signal.throwIfAborted();
      throw refusal;
    });
  }
}
