// No message here quotes a key, or what was given in the place of one.
import { createPrivateKey } from "node:crypto";
import ssh2, { type ParsedKey } from "ssh2";

export type KeyProblem = "no passphrase" | "wrong passphrase" | "not a key";

/** Repairs a key that was indented, or whose line breaks were escaped. */
const normalized = (text: string): string =>
  text
    .trim()
    .split(/\r\n?|\n|\\n/)
    .map((line) => line.trim())
    .join("\n")
    .trim();

/** The SSH library reads the older PEM formats, but not PKCS #8. */
function traditional(text: string, passphrase: string): string {
  const key = createPrivateKey({ key: text, passphrase });
  return key.export({ type: key.asymmetricKeyType === "rsa" ? "pkcs1" : "sec1", format: "pem" }).toString();
}

export function parsePrivateKey(given: string, passphrase: string | undefined): ParsedKey | KeyProblem {
  const text = normalized(given);
  const locked = passphrase ? "wrong passphrase" : "no passphrase";
  if (/^-----BEGIN (ENCRYPTED )?PRIVATE KEY/.test(text)) {
    try {
      return parsePrivateKey(traditional(text, passphrase ?? ""), undefined);
    } catch {
      // OpenSSL has many errors for a key that it cannot read, and none may be shown.
      return text.startsWith("-----BEGIN ENCRYPTED") ? locked : "not a key";
    }
  }
  const plain = ssh2.utils.parseKey(text);
  const isLocked = plain instanceof Error && /passphrase/i.test(plain.message);
  const key = isLocked && passphrase ? ssh2.utils.parseKey(text, passphrase) : plain;
  if (key instanceof Error) return isLocked ? locked : "not a key";
  return key?.isPrivateKey() ? key : "not a key";
}
