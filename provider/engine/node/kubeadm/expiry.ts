import { X509Certificate } from "node:crypto";
import { execute, type Host } from "../../transport/host.js";
import { program } from "../paths.js";

export interface Expiry {
  /** `kubelet`, or kubeadm's name for one of the control plane's. */
  readonly name: string;
  readonly at: number;
}

const NOTICE_MS = 30 * 86_400_000;

/** The node's certificates that have expired, or will within 30 days or a tenth of their validity. */
export async function expiringOn(host: Host, signal: AbortSignal): Promise<Expiry[]> {
  const lines = (await execute(host, [program("certificates")], { signal })).split("\n").filter(Boolean);
  return lines.flatMap((line) => {
    const [name = "", encoded = ""] = line.split(" ");
    const { validFrom, validTo } = new X509Certificate(Buffer.from(encoded, "base64"));
    const at = Date.parse(validTo);
    return at - Date.now() < Math.min(NOTICE_MS, (at - Date.parse(validFrom)) / 10) ? { name, at } : [];
  });
}
