// Decides whether the machine that answers is the one that was meant.
import { createHash } from "node:crypto";
import type { ServerHostKeyAlgorithm } from "ssh2";
import type { HostKeyPins } from "../../spec/machine.js";
import { publicKeyIn } from "../../spec/ssh.js";
import { SshError } from "./errors.js";
import { knownKeys } from "./known-hosts.js";
import type { Hop } from "./route.js";

export interface HostKeyCheck {
  /** To ask for, the known ones first. */
  readonly algorithms: readonly ServerHostKeyAlgorithm[];
  /** A fingerprint does not tell its key's type, so each of the machine's keys has to be seen. */
  readonly isTypeUnknown: boolean;
  problemWith(key: string): SshError | undefined;
}

const ALGORITHMS: readonly ServerHostKeyAlgorithm[] = [
  "ssh-ed25519",
  "ecdsa-sha2-nistp256",
  "ecdsa-sha2-nistp384",
  "ecdsa-sha2-nistp521",
  "rsa-sha2-512",
  "rsa-sha2-256",
];

export const keyOfBlob = (blob: Buffer): string =>
  `${blob.subarray(4, 4 + blob.readUInt32BE())} ${blob.toString("base64")}`;

export const signsWith = (key: string, algorithm: string): boolean =>
  key.startsWith(`${algorithm.replace(/^rsa-.*/, "ssh-rsa")} `);

function fingerprintOf(key: string): string {
  const [, blob] = key.split(" ");
  if (blob === undefined) return key;
  return `SHA256:${createHash("sha256").update(blob, "base64").digest("base64").replace(/=$/, "")}`;
}

interface Expectation {
  /** Keys or fingerprints. With none, any key will do. */
  readonly keys: readonly string[];
  readonly source: string;
  fix(fingerprint: string): string;
}

export function hostKeyCheck(hop: Hop, pins: HostKeyPins): HostKeyCheck {
  const property = `${hop.property}.hostKey`;
  const { hostKey } = hop.access;
  const listed = hostKey ? [] : knownKeys(hop.knownHostsFiles, hop.knownAs);
  const known = listed.filter(({ isRevoked }) => !isRevoked);

  const expectation = (): Expectation => {
    const fix = (fingerprint: string): string => `set ${property} to "${fingerprint}"`;
    if (hostKey) return { keys: [publicKeyIn(hostKey) ?? hostKey], source: `${property} is`, fix };
    const file = known[0]?.file;
    if (file) {
      const forget = `run \`ssh-keygen -f "${file}" -R "${hop.knownAs}"\``;
      return { keys: known.map(({ key }) => key), source: `${file} has`, fix: (seen) => `${fix(seen)}, or ${forget}` };
    }
    const pin = Object.hasOwn(pins, hop.pinName) ? pins[hop.pinName] : undefined;
    return { keys: pin ? [pin] : [], source: "it had before", fix };
  };
  const { keys, source, fix } = expectation();
  const isKnown = (algorithm: string): boolean => keys.some((key) => signsWith(key, algorithm));

  return {
    algorithms: [...ALGORITHMS.filter(isKnown), ...ALGORITHMS.filter((each) => !isKnown(each))],
    isTypeUnknown: keys.some((key) => key.startsWith("SHA256:")),
    problemWith(key): SshError | undefined {
      const seen = fingerprintOf(key);
      const shows = `${property}: ${hop.title} shows the host key ${seen}`;
      const revoked = listed.find((each) => each.isRevoked && each.key === key);
      if (revoked)
        return new SshError("host-key", `${shows}, which ${revoked.file} revokes. Give the machine new keys.`);
      const expected = keys.map(fingerprintOf);
      if (expected.length === 0 || expected.includes(seen)) return undefined;
      return new SshError(
        "host-key",
        `${shows}, but ${source} ${expected.join(", ")}. Another machine may be answering in its place. ` +
          `If it was reinstalled, ${fix(seen)}.`,
      );
    },
  };
}
