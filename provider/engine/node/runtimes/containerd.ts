import semver from "semver";
import { stringify } from "smol-toml";
import type { ArchiveEntry } from "../../base/archive.js";
import type { Operation } from "../../base/operation.js";
import { valueAt } from "../../base/unknown.js";
import { isMissingFromBundle } from "../../sources/bundle/contents.js";
import { downloadArchive } from "../../sources/download.js";
import type { Release } from "../../sources/releases.js";
import { type Fields, mergeFields } from "../../spec/documents.js";
import { CRI_PLUGIN } from "../../spec/reserved.js";
import { minorOf } from "../../spec/supported-versions.js";
import { PATHS } from "../paths.js";
import {
  basicCredentials,
  type Endpoint,
  type Layout,
  NVIDIA_RUNTIME,
  type ProgramArchive,
  type Runtime,
} from "./runtime.js";

/** Its newest release with long-term support. */
export const DEFAULT_CONTAINERD = "2.3.4";

/** 1.7 is at its end of life, and by default lets no pod bind a low port or ping without root. */
const OLDEST_FOR_NEW_NODES = "2.0.0";
const SNAPSHOTTER = ["plugins", CRI_PLUGIN, "containerd", "snapshotter"];

export const needsContainerd2 = (kubernetes: string): boolean => minorOf(kubernetes) >= 36;

function versionProblem(version: string, kubernetes: string): string | undefined {
  const oldest = needsContainerd2(kubernetes) ? "2.0.0" : "1.7.0";
  return semver.lt(version, oldest) ? `Kubernetes ${kubernetes} needs containerd ${oldest} or later` : undefined;
}

/** The other build needs a newer C library than some distributions have. */
const archiveUrl = (version: string, { sources, architecture }: Omit<Release, "version">): string =>
  `${sources.github}/containerd/containerd/releases/download/v${version}/containerd-static-${version}-linux-${architecture}.tar.gz`;

export const defaultDigestUrl = (release: Omit<Release, "version">): string =>
  `${archiveUrl(DEFAULT_CONTAINERD, release)}.sha256sum`;

/** The bundles of release 0.1 hold the distribution's package instead. */
export const isBundleWithoutContainerd = (release: Release, operation: Operation): Promise<boolean> =>
  isMissingFromBundle(defaultDigestUrl(release), operation);

/** The one that the user's configuration names. Without it, the node chooses. */
export const snapshotterIn = (own: Fields | undefined): string | undefined =>
  (valueAt(own, SNAPSHOTTER) as string | undefined) || undefined;

const hostSettings = ({ url, insecure, login }: Endpoint): object => ({
  capabilities: ["pull", "resolve"],
  ...(insecure && url.startsWith("https:") && { skip_verify: true }),
  // containerd adds /v2 to a path, which is wrong for one that holds it already.
  ...(/\/v2\//.test(new URL(url).pathname) && { override_path: true }),
  ...(login && { header: { authorization: `Basic ${basicCredentials(login)}` } }),
});

/** A folder of the user's is searched before ours. In place of ours, it would switch the argument `registries` off. */
function withOurRegistries(own: Fields): Fields {
  const folders = valueAt(own, ["plugins", CRI_PLUGIN, "registry", "config_path"]);
  if (!folders) return own;
  return mergeFields(own, {
    plugins: {
      [CRI_PLUGIN]: { registry: { config_path: `${folders}:${PATHS.registries}` } },
      // From 2.1, containerd may pull through its transfer service, which takes the list for one folder's name.
      "io.containerd.cri.v1.images": { use_local_image_pull: true },
    },
  });
}

export const containerd: Runtime = {
  layout(isMachine): Layout {
    const state = isMachine ? "/run/localcluster/containerd" : "/run/containerd";
    return {
      state,
      socket: `${state}/containerd.sock`,
      config: isMachine ? `${PATHS.settings}/containerd.toml` : "/etc/containerd/config.toml",
      root: isMachine ? `${PATHS.runtimeData}/containerd` : "/var/lib/containerd",
    };
  },

  versionProblem,
  needsDownload: (installed, kubernetes, keepsInstalled) =>
    !installed ||
    (keepsInstalled ? versionProblem(installed, kubernetes) !== undefined : semver.lt(installed, OLDEST_FOR_NEW_NODES)),

  async download(version = DEFAULT_CONTAINERD, release, operation): Promise<ProgramArchive> {
    return { file: await downloadArchive(archiveUrl(version, release), "sources.github", operation), folder: "bin" };
  },

  configuration({ config, root, state, socket, cgroupDriver, pauseImage, hasGpus }, own): ArchiveEntry[] {
    const handler = (options = {}): object => ({
      runtime_type: "io.containerd.runc.v2",
      options: { SystemdCgroup: cgroupDriver === "systemd", ...options },
    });
    const cri = {
      ...(pauseImage && { sandbox_image: pauseImage }),
      cni: { bin_dir: "/opt/cni/bin" },
      registry: { config_path: PATHS.registries },
      // So that they can be told from those of another runtime.
      netns_mounts_under_state_dir: true,
      // Under a rootless engine, no process may be better protected than containerd is.
      restrict_oom_score_adj: true,
      // Or else a power cut after a pull leaves the image with empty files, which no later pull replaces.
      image_pull_with_sync_fs: true,
      containerd: {
        discard_unpacked_layers: true,
        default_runtime_name: hasGpus ? "nvidia" : "runc",
        runtimes: { runc: handler(), ...(hasGpus && { nvidia: handler({ BinaryName: NVIDIA_RUNTIME }) }) },
      },
    };
    const plugins = {
      [CRI_PLUGIN]: cri,
      // Likewise for a loaded image. containerd 1.7 ignores this.
      "io.containerd.service.v1.diff-service": { sync_fs: true },
      ...(root.startsWith(PATHS.runtimeData) && { "io.containerd.nri.v1.nri": { socket_path: `${state}/nri.sock` } }),
    };
    // containerd 2 still reads version 2.
    const fields = { version: 2, root, state, imports: [], grpc: { address: socket }, plugins };
    const merged = mergeFields(fields, withOurRegistries(own));
    const native = mergeFields(merged, { plugins: { [CRI_PLUGIN]: { containerd: { snapshotter: "native" } } } });
    return [
      { path: config, content: stringify(merged), mode: 0o600 },
      // For a node that finds that it cannot use overlayfs.
      { path: `${config}.native`, content: stringify(native), mode: 0o600 },
    ];
  },

  registries(routes): ArchiveEntry[] {
    return Object.entries(routes).map(([registry, endpoints]) => ({
      path: `${registry}/hosts.toml`,
      content: stringify({ host: Object.fromEntries(endpoints.map((each) => [each.url, hostSettings(each)])) }),
      mode: 0o600,
    }));
  },
};
