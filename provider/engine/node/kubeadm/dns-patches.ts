// What kubeadm is told of CoreDNS, so that it answers sooner.
import type { ArchiveEntry } from "../../base/archive.js";
import { canPatchDns } from "../../spec/version.js";
import { PATHS } from "../paths.js";

/** The user's own patches come after these. */
const patchFile = (version: string, rank: string, spec: object): ArchiveEntry[] =>
  !canPatchDns(version)
    ? []
    : [
        {
          path: `${PATHS.patches}/corednsdeployment${rank}+strategic.json`,
          content: JSON.stringify({ spec }),
          mode: 0o600,
        },
      ];

/** Its readiness probe comes every ten seconds, but at once when a start-up probe has passed. */
export function dnsStartupProbePatch(version: string): ArchiveEntry[] {
  const startupProbe = { httpGet: { path: "/ready", port: 8181 }, periodSeconds: 1, failureThreshold: 600 };
  return patchFile(version, "0-probe", { template: { spec: { containers: [{ name: "coredns", startupProbe }] } } });
}

/** For a new cluster: pods that started before the Corefile has our lines would only be replaced. */
export const dnsZeroReplicasPatch = (version: string): ArchiveEntry[] => patchFile(version, "1-held", { replicas: 0 });
