// Inputs that are a file's text, or its path. No message here quotes one: most hold keys.
import { createPrivateKey, X509Certificate } from "node:crypto";
import { codeOf, InputError, messageOf } from "../base/errors.js";
import { readTextFile } from "../base/text.js";
import { userPath } from "../base/user-path.js";

/** Both in PEM. */
export interface KeyPair {
  readonly cert: string;
  readonly key: string;
}

export const isPath = (value: string): boolean => !/\n|^\s*\{|-----BEGIN /.test(value.trim());

export function readText(value: string, property: string, projectDirectory: string): string {
  try {
    const text = isPath(value) ? readTextFile(userPath(value.trim(), projectDirectory)) : value;
    return text.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n");
  } catch (error) {
    const code = codeOf(error);
    throw new InputError([
      code
        ? `${property}: there is no such file, or it cannot be read (${code}). Give the text, or a path.`
        : `${property}: cannot read the file: ${messageOf(error)}.`,
    ]);
  }
}

/** Also repairs PEM that was indented, or put on one line. */
function blocksIn(text: string, kind: RegExp): string[] {
  return [...text.replaceAll("\\n", "\n").matchAll(/-----BEGIN ([A-Z ]+)-----([^-]*)-----END \1-----/g)]
    .filter(([, label = ""]) => kind.test(label))
    .map(
      ([, label, body = ""]) =>
        `-----BEGIN ${label}-----\n${body.replace(/\s/g, "").replace(/.{1,64}/g, "$&\n")}-----END ${label}-----\n`,
    );
}

const isOpenSslError = (error: unknown): boolean => error instanceof Error && "library" in error;

/** Each in PEM. */
export const certificatesIn = (text: string): string[] => blocksIn(text, /^CERTIFICATE$/);

/** Without its chain. A server that trusted the issuers too would let in all of their clients. */
export const ownCertificate = ({ cert }: KeyPair): string => certificatesIn(cert)[0] ?? cert;

export function readCertificates(value: string, property: string, projectDirectory: string): string {
  const blocks = certificatesIn(readText(value, property, projectDirectory));
  try {
    if (blocks.length > 0) return blocks.map((block) => new X509Certificate(block).toString()).join("");
  } catch (error) {
    if (!isOpenSslError(error)) throw error;
  }
  throw new InputError([`${property}: must be a certificate in PEM, or the path of one.`]);
}

export const readTrusted = (given: readonly string[], projectDirectory: string): string[] =>
  given.map((each, index) => readCertificates(each, `trustedCaCertificates[${index}]`, projectDirectory));

export function readKeyPair({ cert, key }: KeyPair, property: string, projectDirectory: string): KeyPair {
  const chain = readCertificates(cert, `${property}.cert`, projectDirectory);
  const [block = ""] = blocksIn(readText(key, `${property}.key`, projectDirectory), /^(RSA |EC )?PRIVATE KEY$/);
  let privateKey: ReturnType<typeof createPrivateKey>;
  try {
    privateKey = createPrivateKey(block);
  } catch (error) {
    if (!isOpenSslError(error)) throw error;
    throw new InputError([`${property}.key: must be a private key in PEM with no passphrase, or the path of one.`]);
  }
  if (!new X509Certificate(chain).checkPrivateKey(privateKey)) {
    throw new InputError([`${property}.key: it is not the key of the first certificate in ${property}.cert.`]);
  }
  return { cert: chain, key: privateKey.export({ type: "pkcs8", format: "pem" }).toString() };
}

function authorityProblem(chain: readonly X509Certificate[]): string | undefined {
  const [own] = chain;
  if (!own?.ca) return "its first certificate is not a CA's. Make one with basicConstraints CA:TRUE.";
  if (!["rsa", "ec"].includes(own.publicKey.asymmetricKeyType ?? "")) return "Kubernetes needs an RSA or ECDSA key.";
  const expired = chain.find(({ validTo }) => Date.parse(validTo) < Date.now());
  if (expired) return `a certificate in it expired on ${expired.validTo}. Renew it.`;
  const isBroken = chain.some((each, index) => !each.verify((chain[index + 1] ?? each).publicKey));
  return isBroken
    ? "each certificate must be followed by its issuer's, up to the root. Add what is missing."
    : undefined;
}

export function readAuthority(given: KeyPair, projectDirectory: string): KeyPair {
  const property = "security.certificateAuthority";
  const authority = readKeyPair(given, property, projectDirectory);
  const problem = authorityProblem(certificatesIn(authority.cert).map((block) => new X509Certificate(block)));
  if (problem) throw new InputError([`${property}.cert: ${problem}`]);
  return authority;
}
