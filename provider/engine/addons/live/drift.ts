// What an object's declared fields hold now. Only the server knows what it defaults and respells, so it is asked.
import { isDeepStrictEqual } from "node:util";
import { isRecord } from "../../base/unknown.js";
import { FIELD_MANAGER, hasStatus } from "../../kubernetes/client.js";
import { ITEM_KEYS } from "../edits.js";
import { listAt, type Manifest } from "../manifest.js";
import { EVERY_FIELD, withHeldFields } from "./held-fields.js";
import type { Observed } from "./observe.js";
import type { Session } from "./session.js";
import { attempt, DRY_RUN } from "./write.js";

function isContained(declared: unknown, live: unknown): boolean {
  if (Array.isArray(declared)) {
    const sameLength = Array.isArray(live) && live.length === declared.length;
    return sameLength && declared.every((item, index) => isContained(item, live[index]));
  }
  if (!isRecord(declared)) return declared === (live ?? null);
  return isRecord(live) && Object.keys(declared).every((key) => isContained(declared[key], live[key]));
}

function counterpart(item: unknown, list: readonly unknown[]): unknown {
  const key = isRecord(item) && ITEM_KEYS.find((name) => name in item);
  if (!key) return list.find((other) => isDeepStrictEqual(other, item));
  const alike = list.filter((other) => isRecord(other) && other[key] === item[key]);
  return alike.length === 1 ? alike[0] : alike.find((other) => isContained(other, item));
}

function projectList(declared: unknown[], expected: unknown[], live: unknown[]): unknown[] {
  if (declared.length === live.length && expected.length === live.length) {
    return declared.map((item, index) => project(item, expected[index], live[index]));
  }
  return live.flatMap((item) => {
    const kept = counterpart(item, expected);
    if (kept === undefined) return [item];
    const own = expected.length === declared.length ? declared[expected.indexOf(kept)] : counterpart(kept, declared);
    // An item that an apply would keep, though it is not declared, is somebody else's.
    return own === undefined ? [] : [project(own, kept, item)];
  });
}

/** `declared`, with the live value wherever that is not the `expected` result of applying it. */
function project(declared: unknown, expected: unknown, live: unknown): unknown {
  if (isDeepStrictEqual(expected, live)) return declared;
  if (Array.isArray(declared) && Array.isArray(expected) && Array.isArray(live)) {
    return projectList(declared, expected, live);
  }
  if (!isRecord(declared) || !isRecord(expected) || !isRecord(live)) return live;
  const own = Object.keys(declared).map((key) => [key, project(declared[key], expected[key], live[key])]);
  // Some maps, such as a Service's selector, are declared whole: a key that an apply would drop is drift.
  const added = Object.entries(live).filter(([key]) => !Object.hasOwn(declared, key) && !Object.hasOwn(expected, key));
  return Object.fromEntries([...own, ...added].filter(([, value]) => value !== undefined));
}

/** A guess at the result of an apply, for when the server refuses to try it. */
function overlay(declared: unknown, live: unknown): unknown {
  if (declared === null) return live;
  if (Array.isArray(declared) && Array.isArray(live)) return declared.map((item, at) => overlay(item, live[at]));
  if (!isRecord(declared) || !isRecord(live)) return declared;
  return {
    ...live,
    ...Object.fromEntries(Object.keys(declared).map((key) => [key, overlay(declared[key], live[key])])),
  };
}

const wasEditedByOthers = (live: Manifest): boolean =>
  listAt(live, "metadata.managedFields").some(({ manager, subresource }) => manager !== FIELD_MANAGER && !subresource);

/**
 * The object as it stands, or nothing when that is as declared. `sent` is what an apply would send. What a controller
 * has filled in is no drift.
 */
export async function driftOf(
  session: Session,
  entry: Observed,
  sent: Manifest,
  live: Manifest,
): Promise<Manifest | undefined> {
  const { object } = entry;
  if (isContained(object, live) && !wasEditedByOthers(live)) return undefined;
  const comparable = { ...sent, apiVersion: live.apiVersion };
  const outcome = await attempt(session, { ...entry, live }, comparable, EVERY_FIELD, DRY_RUN).catch((error) => {
    if (!hasStatus(error, 400, 403, 409, 422, 500)) throw error;
    return { before: live, after: overlay(withHeldFields(comparable, live, EVERY_FIELD), live) };
  });
  const actual = project(object, outcome.after, outcome.before) as Manifest;
  return isDeepStrictEqual(actual, object) ? undefined : actual;
}
