import { createHmac } from "node:crypto";
import { readFileSync } from "node:fs";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { codeOf } from "../../base/errors.js";
import { publicKeyIn } from "../../spec/ssh.js";
import { matchesPatterns } from "./patterns.js";

export interface KnownKey {
  /** "type base64" */
  readonly key: string;
  readonly file: string;
  readonly isRevoked: boolean;
}

function names(field: string, host: string): boolean {
  if (!field.startsWith("|1|")) return matchesPatterns(field.split(","), host);
  const [salt = "", hash] = field.slice(3).split("|");
  return createHmac("sha1", Buffer.from(salt, "base64")).update(host).digest("base64") === hash;
}

function linesOf(file: string): string[] {
  try {
    // Unlike `readTextFile`, this accepts invalid bytes: one in a comment must not hide every key.
    return legacyHookDecode(readFileSync(file)).split("\n");
  } catch (error) {
    // ssh also goes on without a file that it cannot open.
    if (codeOf(error)) return [];
    throw error;
  }
}

/** The keys that the files list for a host. Those of certificate authorities are left out. */
export function knownKeys(files: readonly string[], host: string): KnownKey[] {
  return files.flatMap((file) =>
    linesOf(file).flatMap((line) => {
      const [, marker, field = "", rest = ""] = /^(?:@(\S+)\s+)?([^#@\s]\S*)\s+(.*)/.exec(line.trim()) ?? [];
      const key = publicKeyIn(rest);
      const isRevoked = marker === "revoked";
      return key && (isRevoked || !marker) && names(field, host) ? [{ key, file, isRevoked }] : [];
    }),
  );
}
