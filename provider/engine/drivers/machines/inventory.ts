import { createCipheriv, createDecipheriv, randomBytes } from "node:crypto";
import type { HostKeyPins, Machine } from "../../spec/machine.js";
import type { Claim } from "./records.js";

/** How to reach a node. Control planes keep these, so that every resource finds the machines of the others. */
export interface InventoryEntry {
  readonly machine: Machine;
  readonly addresses: Claim["addresses"];
  readonly hostKeys: HostKeyPins;
}

const CIPHER = "aes-256-gcm";

/** An entry holds a login, which root on a control plane must not learn. */
export function encryptEntry(entry: InventoryEntry, key: string): string {
  const nonce = randomBytes(12);
  const cipher = createCipheriv(CIPHER, Buffer.from(key, "base64"), nonce);
  const body = Buffer.concat([cipher.update(JSON.stringify(entry)), cipher.final()]);
  return Buffer.concat([nonce, cipher.getAuthTag(), body]).toString("base64");
}

/** Nothing for one that was not encrypted with this key. */
export function decryptEntry(encrypted: string, key: string): InventoryEntry | undefined {
  const bytes = Buffer.from(encrypted, "base64");
  try {
    const cipher = createDecipheriv(CIPHER, Buffer.from(key, "base64"), bytes.subarray(0, 12));
    cipher.setAuthTag(bytes.subarray(12, 28));
    return JSON.parse(Buffer.concat([cipher.update(bytes.subarray(28)), cipher.final()]).toString()) as InventoryEntry;
  } catch {
    // A failed authentication is an error with no code or class of its own.
    return undefined;
  }
}
