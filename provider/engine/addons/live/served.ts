import { PermanentError } from "../../errors.js";
import { waitFor } from "../../waiting.js";
import { isBuiltIn } from "../built-in-kinds.js";
import { keyOf, type Manifest, typeOf } from "../manifest.js";
import type { Session } from "./session.js";

/** An operator that was just started may be about to add a kind. More likely, its name is a slip. */
const UNANNOUNCED_SECONDS = 30;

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
    const missing = `${keyOf(object)}: the cluster serves no ${kind} in ${apiVersion}.`;
    if (isBuiltIn(apiVersion)) {
      const other = await discovery.findInAnyVersion(apiVersion, kind);
      throw new PermanentError(`${missing} ${other ? `Use ${other.apiVersion}.` : "Check its apiVersion and kind."}`);
    }
    const limit = announced.has(typeOf(object)) ? session.timeoutSeconds : UNANNOUNCED_SECONDS;
    const patience = { signal: session.signal, timeoutSeconds: Math.min(session.timeoutSeconds, limit) };
    await waitFor(kind, patience, async () => {
      discovery.forget();
      return (await discovery.find(apiVersion, kind)) ? undefined : missing;
    }).catch(() => {
      session.signal.throwIfAborted();
      throw new PermanentError(`${missing} Check its spelling, or add its CRD to this addon or to one in dependsOn.`);
    });
  }
}
