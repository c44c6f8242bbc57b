// A kubelet's client certificate, from us. The kubelet renews it by itself.
import type { ArchiveEntry } from "../../base/archive.js";
import type { KeyPair } from "../../spec/user-files.js";
import { PATHS } from "../paths.js";
import { issueClient } from "./certificates.js";

const YEAR_MS = 365 * 86_400_000;
const ISSUED = `${PATHS.kubeletCertificates}/kubelet-client-issued.pem`;

export async function kubeletCertificate(authority: KeyPair, node: string): Promise<ArchiveEntry> {
  const { cert, key } = await issueClient(
    authority,
    `system:node:${node}`,
    "system:nodes",
    new Date(Date.now() + YEAR_MS),
  );
  return { path: ISSUED, content: cert + key, mode: 0o600 };
}

/** A kubelet renews only a certificate that it has by way of a link. */
export const USE_KUBELET_CERTIFICATE = [
  "ln",
  "--symbolic",
  "--force",
  ISSUED,
  `${PATHS.kubeletCertificates}/kubelet-client-current.pem`,
];
