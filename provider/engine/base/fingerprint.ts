import { createHash } from "node:crypto";
import { isRecord } from "./unknown.js";

const withSortedKeys = (_key: string, value: unknown): unknown =>
  isRecord(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;

export const sha256Of = (content: string | Uint8Array): string => createHash("sha256").update(content).digest("hex");

/** A short fingerprint of a JSON value, whatever the order of its keys. */
export function fingerprint(value: unknown): string {
  return sha256Of(JSON.stringify(value, withSortedKeys)).slice(0, 12);
}
