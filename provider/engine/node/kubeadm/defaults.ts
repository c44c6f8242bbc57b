// What we change in kubeadm's static pods. It is in no hash, so a pod gains it only when it restarts anyway.
import type { ArchiveEntry } from "../../base/archive.js";
import { minorOf } from "../../spec/supported-versions.js";
import { patchFile } from "./components.js";
import type { ControlPlaneSettings } from "./configuration.js";

const RANK = "0-defaults";
/** Matches the names of these patches. They come before the user's own. */
export const DEFAULTS_PATCHES = `*${RANK}+*`;
/** On the pods that have them. */
export const HAS_DEFAULTS = "pulumi-localcluster/defaults";

const API_SERVER_FLAGS = {
  // Without it, a server that has a watch over HTTP/2 runs on for a minute after it is told to stop.
  "shutdown-watch-termination-grace-period": "1s",
  // A new cache knows no earlier change, so after a restart each client would back off and then list all again.
  "watch-cache": "false",
};

/** Nothing depends on these pods' readiness, and kubeadm has it probed each second. */
const READINESS_SECONDS = 10;

/** The minor version from which kubeadm gives each a readiness probe. */
const PROBED_SINCE = { "kube-apiserver": 0, etcd: 31, "kube-scheduler": 32 };

export const podsWithDefaults = (version: string): string[] =>
  Object.entries(PROBED_SINCE).flatMap(([name, minor]) => (minorOf(version) >= minor ? name : []));

export function defaultsPatches({ version, flags }: Pick<ControlPlaneSettings, "version" | "flags">): ArchiveEntry[] {
  const probes = podsWithDefaults(version).map((name) =>
    patchFile(name, RANK, "strategic", {
      metadata: { annotations: { [HAS_DEFAULTS]: "1" } },
      spec: { containers: [{ name, readinessProbe: { periodSeconds: READINESS_SECONDS } }] },
    }),
  );
  // At the end, so that a user's patch that counts the flags still finds its own.
  const additions = Object.entries(API_SERVER_FLAGS)
    // Also if the user has set `watch-cache-sizes`, which ours would make void.
    .filter(([name]) => !Object.keys(flags.apiServer).some((theirs) => theirs.includes(name)))
    .map(([name, value]) => ({ op: "add", path: "/spec/containers/0/command/-", value: `--${name}=${value}` }));
  return [...probes, ...(additions.length > 0 ? [patchFile("kube-apiserver", RANK, "json", additions)] : [])];
}
