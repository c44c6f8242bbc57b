import { createHmac } from "node:crypto";
import { readFileSync } from "node:fs";
import { decodeText } from "../../base/text.js";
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
    const bytes = readFileSync(file);
    // One stray byte in a comment must not hide every key. PowerShell writes UTF-16.
    return (bytes.includes(0) ? decodeText(bytes) : bytes.toString()).split("\n");
  } catch {
    // ssh also goes on without a file that it cannot read.
    return [];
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
