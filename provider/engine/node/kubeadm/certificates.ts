import type { ArchiveEntry } from "../../base/archive.js";
import { PATHS } from "../paths.js";
import "reflect-metadata";
import { createPrivateKey, KeyObject, webcrypto } from "node:crypto";
import * as x509 from "@peculiar/x509";
import { type KeyPair, ownCertificate } from "../../spec/user-files.js";

const ALGORITHM = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };
const DAY_MS = 86_400_000;
const LIFETIME_DAYS = 3650;

const newKeys = (): Promise<webcrypto.CryptoKeyPair> =>
  webcrypto.subtle.generateKey(ALGORITHM, true, ["sign", "verify"]);

const asPem = (certificate: x509.X509Certificate, key: webcrypto.CryptoKey): KeyPair => ({
  cert: `${certificate.toString("pem").trimEnd()}\n`,
  key: KeyObject.from(key).export({ type: "sec1", format: "pem" }).toString(),
});

export async function createAuthority(): Promise<KeyPair> {
  const keys = await newKeys();
  const certificate = await x509.X509CertificateGenerator.createSelfSigned({
    name: "CN=kubernetes",
    keys,
    signingAlgorithm: ALGORITHM,
    // The clock of an engine's VM can lag after the laptop has slept.
    notBefore: new Date(Date.now() - DAY_MS),
    notAfter: new Date(Date.now() + LIFETIME_DAYS * DAY_MS),
    extensions: [
      new x509.BasicConstraintsExtension(true, undefined, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign | x509.KeyUsageFlags.digitalSignature, true),
      await x509.SubjectKeyIdentifierExtension.create(keys.publicKey),
    ],
  });
  return asPem(certificate, keys.privateKey);
}

async function signerOf({
  key,
}: KeyPair): Promise<{ signingKey: webcrypto.CryptoKey; signingAlgorithm: typeof ALGORITHM }> {
  const privateKey = createPrivateKey(key);
  const namedCurve = privateKey.export({ format: "jwk" }).crv ?? "";
  const signingAlgorithm = { name: namedCurve ? "ECDSA" : "RSASSA-PKCS1-v1_5", namedCurve, hash: "SHA-256" };
  const encoded = privateKey.export({ type: "pkcs8", format: "der" });
  return {
    signingAlgorithm,
    signingKey: await webcrypto.subtle.importKey("pkcs8", encoded, signingAlgorithm, false, ["sign"]),
  };
}

export interface CertificateRequest {
  readonly subject: x509.X509CertificateCreateParams["subject"];
  readonly extensions: readonly x509.Extension[];
  /** By default it lives as long as its authority. */
  readonly notAfter?: Date;
}

export async function issue(
  authority: KeyPair,
  { subject, extensions, notAfter }: CertificateRequest,
): Promise<KeyPair> {
  const issuer = new x509.X509Certificate(ownCertificate(authority));
  const keyId = issuer.getExtension(x509.SubjectKeyIdentifierExtension)?.keyId;
  const keys = await newKeys();
  const certificate = await x509.X509CertificateGenerator.create({
    subject,
    issuer: issuer.subjectName,
    publicKey: keys.publicKey,
    ...(await signerOf(authority)),
    notBefore: issuer.notBefore,
    notAfter: notAfter ?? issuer.notAfter,
    extensions: [
      new x509.BasicConstraintsExtension(false, undefined, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.digitalSignature, true),
      ...(keyId ? [new x509.AuthorityKeyIdentifierExtension(keyId)] : []),
      ...extensions,
    ],
  });
  return asPem(certificate, keys.privateKey);
}

export const issueClient = (authority: KeyPair, user: string, group: string, notAfter?: Date): Promise<KeyPair> =>
  issue(authority, {
    subject: [{ O: [group] }, { CN: [user] }],
    extensions: [new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.clientAuth])],
    notAfter,
  });

/** This group needs no role binding, so nothing done in the cluster can lock its owner out. */
export const issueAdmin = (authority: KeyPair): Promise<KeyPair> =>
  issueClient(authority, "localcluster-admin", "system:masters");

const ISSUED = `${PATHS.kubeletCertificates}/kubelet-client-issued.pem`;
const CURRENT = `${PATHS.kubeletCertificates}/kubelet-client-current.pem`;

/** A kubelet's first client certificate. It renews that by itself. */
export async function kubeletCertificate(authority: KeyPair, node: string): Promise<ArchiveEntry> {
  const notAfter = new Date(Date.now() + 365 * DAY_MS);
  const { cert, key } = await issueClient(authority, `system:node:${node}`, "system:nodes", notAfter);
  return { path: ISSUED, content: cert + key, mode: 0o600 };
}

/** A kubelet renews only a certificate that it has by way of a link. */
export const USE_KUBELET_CERTIFICATE = ["ln", "--symbolic", "--force", ISSUED, CURRENT];
