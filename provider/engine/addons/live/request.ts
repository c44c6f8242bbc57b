// The one request that writes an object: a server-side apply, or where that cannot do what kubectl does, a plain write.

import { isRecord } from "../../base/unknown.js";
import { ApiError, FIELD_MANAGER } from "../../kubernetes/client.js";
import { isBuiltIn } from "../built-in-kinds.js";
import type { Manifest } from "../manifest.js";
import { type Change, withHeldFields } from "./held-fields.js";
import { merged } from "./merge.js";
import { type Observed, urlOf } from "./observe.js";
import type { Session } from "./session.js";

export const DRY_RUN = "&dryRun=All";
const STRICT = "&fieldValidation=Strict";

/** To kubectl a null means that the field is not set. To server-side apply it is a value. */
function withoutNulls<T>(value: T): T {
  if (Array.isArray(value)) return value.map(withoutNulls) as T;
  if (!isRecord(value)) return value;
  const entries = Object.entries(value).filter(([, child]) => child !== null);
  return Object.fromEntries(entries.map(([key, child]) => [key, withoutNulls(child)])) as T;
}

/** In a custom resource a null may mean something. The server drops those that its schema does not allow. */
const normalised = (object: Manifest): Manifest =>
  isBuiltIn(object.apiVersion) ? withoutNulls(object) : { ...object, metadata: withoutNulls(object.metadata) };

/** Only server-side apply needs each item of a list to have a key of its own, and only it stumbles on a null. */
function needsPlainWrite(error: unknown): boolean {
  if (!(error instanceof ApiError)) return false;
  if (error.status === 422) return /Invalid value: "?null\b/.test(error.message);
  return /failed to create/.test(error.message) && /duplicate entries|associative list/.test(error.message);
}

async function plainly(
  { client, signal }: Session,
  method: "POST" | "PUT",
  path: string,
  body: Manifest,
  query: string,
): Promise<Manifest> {
  const url = `${path}?fieldManager=${FIELD_MANAGER}${STRICT}${query}`;
  return JSON.parse(await client.send(method, url, { signal, body })) as Manifest;
}

export const create = (session: Session, entry: Observed, sent: Manifest, query: string): Promise<Manifest> =>
  plainly(session, "POST", urlOf(entry).replace(/\/[^/]+$/, ""), normalised(sent), query);

/** With the UID and the version, the request cannot reach a namesake, nor undo what someone has done since. */
function bodyFor({ object }: Observed, sent: Manifest, live: Manifest, change: Change): Manifest {
  const held = normalised(withHeldFields(sent, live, change));
  const declared = object.metadata.annotations ?? {};
  const stamp = Object.entries(sent.metadata.annotations ?? {}).filter(([key, value]) => declared[key] !== value);
  const annotations = { ...held.metadata.annotations, ...Object.fromEntries(stamp) };
  const { uid, resourceVersion } = { ...live.metadata, ...sent.metadata };
  return { ...held, metadata: { ...held.metadata, annotations, uid, resourceVersion } };
}

export async function send(
  session: Session,
  entry: Observed,
  sent: Manifest,
  change: Change,
  query: string,
): Promise<Manifest> {
  const { live } = entry;
  const body = live ? bodyFor(entry, sent, live, change) : normalised(sent);
  const result = live && merged(body, live, change.edits);
  try {
    if (result?.canBeApplied !== false)
      return await session.client.apply(urlOf(entry), body, session.signal, STRICT + query);
  } catch (error) {
    if (!needsPlainWrite(error)) throw error;
  }
  return result ? plainly(session, "PUT", urlOf(entry), result.object, query) : create(session, entry, sent, query);
}
