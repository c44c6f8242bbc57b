// What we change in kubeadm's static pods. It is in no hash, so a pod gains it only when it restarts anyway.
import type { ArchiveEntry } from "../../base/archive.js";
import { minorOf } from "../../spec/version.js";
import { PATHS } from "../paths.js";
import type { ControlPlaneSettings } from "./configuration.js";

/** Matches the names of these patches. They come before the user's own. */
export const DEFAULTS_PATCHES = "*0-defaults+*";
/** On the pods that have them. */
export const HAS_DEFAULTS = "pulumi-localcluster/defaults";

/** Without it, an API server that has a watch over HTTP/2 runs on for a minute after it is told to stop. */
const WATCH_GRACE = "shutdown-watch-termination-grace-period";

/** Nothing depends on these pods' readiness, and a probe each second is much of an idle cluster's work. */
const READINESS_SECONDS = 10;

const patchFile = (target: string, type: string, patch: object): ArchiveEntry => ({
  path: `${PATHS.patches}/${target}0-defaults+${type}.json`,
  content: JSON.stringify(patch),
  mode: 0o600,
});

/** Before 1.31, the others have no readiness probe. */
export const podsWithDefaults = (version: string): string[] =>
  minorOf(version) >= 31 ? ["kube-apiserver", "etcd", "kube-scheduler"] : ["kube-apiserver"];

export function defaultsPatches({ version, flags }: Pick<ControlPlaneSettings, "version" | "flags">): ArchiveEntry[] {
  const probes = podsWithDefaults(version).map((name) =>
    patchFile(name, "strategic", {
      metadata: { annotations: { [HAS_DEFAULTS]: "1" } },
      spec: { containers: [{ name, readinessProbe: { periodSeconds: READINESS_SECONDS } }] },
    }),
  );
  // At the end, so that a user's patch that counts the flags still finds its own.
  const grace = [{ op: "add", path: "/spec/containers/0/command/-", value: `--${WATCH_GRACE}=1s` }];
  return [...probes, ...(WATCH_GRACE in flags.apiServer ? [] : [patchFile("kube-apiserver", "json", grace)])];
}
