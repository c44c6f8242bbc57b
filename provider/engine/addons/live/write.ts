import { messageOf, PermanentError } from "../../errors.js";
import { ApiError, hasStatus } from "../../kubernetes/client.js";
import { waitFor } from "../../waiting.js";
import { blamesImmutable, dataRefusal, holdsData } from "../immutable.js";
import type { Manifest } from "../manifest.js";
import { awaitGone, deleteObject } from "./delete.js";
import { type Observed, urlOf } from "./observe.js";
import type { Session } from "./session.js";

export function serverSideApply(
  { client, signal }: Pick<Session, "client" | "signal">,
  path: string,
  body: Manifest,
  query = "",
): Promise<Manifest> {
  return client.apply(path, body, signal, `&fieldValidation=Strict${query}`);
}

/** A webhook that is still starting and a body that does not fit its schema are both a 500: only the text differs. */
function mayPass(error: unknown): boolean {
  if (!(error instanceof ApiError)) return !(error instanceof PermanentError);
  if (error.status === 500) return /failed calling webhook|conversion webhook|etcdserver/.test(error.message);
  if (error.status === 403) return /error looking up service account .*\/default:/.test(error.message);
  if (error.status === 404) return /could not find the requested resource|page not found/.test(error.message);
  return error.status === 429 || error.status > 500;
}

/** Makes a request, and again while what stands in its way may pass. */
async function patiently<T>(session: Session, key: string, request: (signal: AbortSignal) => Promise<T>): Promise<T> {
  try {
    return await request(session.signal);
  } catch (error) {
    if (!mayPass(error)) throw error;
  }
  let outcome: Promise<T> | undefined;
  await waitFor(`the cluster to accept ${key}`, session, async (signal) => {
    outcome = request(signal);
    return outcome.then(
      () => undefined,
      (error: unknown) => {
        if (mayPass(error)) throw error;
        return undefined;
      },
    );
  });
  return outcome as Promise<T>;
}

/** Tries the creation first, so that an object is never deleted for a successor that the server would refuse. */
async function replace(session: Session, entry: Observed, sent: Manifest, refusal: ApiError): Promise<void> {
  const { client, signal } = session;
  const collection = urlOf(entry).replace(/\/[^/]+$/, "");
  await client.send("POST", `${collection}?dryRun=All`, { signal, body: sent }).catch((error: unknown) => {
    // A Service still holds the ports that its successor asks for.
    const heldPorts = hasStatus(error, 422) && (error as ApiError).fields.every((name) => name.endsWith(".nodePort"));
    if (!hasStatus(error, 409) && !heldPorts) throw error;
  });
  if (entry.live && holdsData(entry.live)) throw new PermanentError(dataRefusal(entry.key, refusal.fields.join(", ")));
  session.operation.status(`replacing ${entry.key}`);
  await deleteObject(session, entry);
  await awaitGone(session, [entry]);
}

/** Applies one object, or replaces it when an immutable field has changed. Returns what the cluster then holds. */
export async function writeObject(session: Session, entry: Observed, sent: Manifest): Promise<Manifest> {
  const apply = (uid?: string): Promise<Manifest> => {
    const body = { ...sent, metadata: { ...sent.metadata, uid } };
    return patiently(session, entry.key, (signal) => serverSideApply({ ...session, signal }, urlOf(entry), body));
  };
  try {
    if (entry.live?.metadata.deletionTimestamp) await awaitGone(session, [entry]);
    else if (entry.live) {
      try {
        // With the UID, the request cannot reach a namesake that someone has made since.
        return await apply(entry.live.metadata.uid);
      } catch (error) {
        if (!(error instanceof ApiError && error.status === 422 && blamesImmutable(sent, error.fields))) throw error;
        await replace(session, entry, sent, error);
      }
    }
    return await apply();
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    const homeless = error.status === 404 && /^namespaces /.test(error.message);
    const advice = homeless ? ". Declare the Namespace, or set namespace and createNamespace." : "";
    throw new PermanentError(`${entry.key} was refused: ${messageOf(error)}${advice}`);
  }
}
