import { createHash } from "node:crypto";
import { isRecord } from "./spec/unknown.js";

const withSortedKeys = (_key: string, value: unknown): unknown =>
  isRecord(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;

/** A short fingerprint of a JSON value, whatever the order of its keys. */
export function fingerprint(value: unknown): string {
  return createHash("sha256").update(JSON.stringify(value, withSortedKeys)).digest("hex").slice(0, 12);
}
