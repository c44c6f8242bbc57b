import { createHmac } from "node:crypto";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { publicKeyIn } from "../../spec/ssh.js";
import { matchesPatterns, readOptional } from "./openssh.js";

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

/** Unlike `readTextFile`, this accepts invalid bytes: one in a comment must not hide every key. */
const linesOf = (file: string): string[] => legacyHookDecode(readOptional(file) ?? Buffer.alloc(0)).split("\n");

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
