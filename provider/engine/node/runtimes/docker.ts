import semver from "semver";
import type { ArchiveEntry } from "../../base/archive.js";
import { downloadArchive } from "../../sources/download.js";
import { mergeFields } from "../../spec/documents.js";
import { PATHS } from "../paths.js";
import { NVIDIA_RUNTIME, type ProgramArchive, type Runtime } from "./runtime.js";

/** Its makers publish no digests. These are the ones that Kubespray records. */
const CRI_DOCKERD = {
  version: "0.3.25",
  amd64: "adb9b9785dc10fe49107f5d9e6a62c4271d268a214b9813f5dce251afc9d78ff",
  arm64: "7eda6e815ed80ddf28095587038a8c48cb9af2060f7b45f9d8e68603c42caa67",
} as const;
const OLDEST = "20.10.0";

export const docker: Runtime = {
  layout: (isMachine) => ({
    socket: "/run/localcluster/docker/cri.sock",
    dockerSocket: isMachine ? "/run/localcluster/docker/docker.sock" : "/run/docker.sock",
    config: `${PATHS.settings}/docker.json`,
    root: `${PATHS.runtimeData}/docker`,
    state: "/run/localcluster/docker",
  }),

  versionProblem: (version) => (semver.lt(version, OLDEST) ? `cri-dockerd needs Docker ${OLDEST} or later` : undefined),
  needsDownload: () => true,

  async download(version, { sources, architecture }, operation): Promise<ProgramArchive> {
    const desired = version ?? CRI_DOCKERD.version;
    const url = `${sources.github}/Mirantis/cri-dockerd/releases/download/v${desired}/cri-dockerd-${desired}.${architecture}.tgz`;
    const known = desired === CRI_DOCKERD.version ? CRI_DOCKERD[architecture] : undefined;
    return { file: await downloadArchive(url, "sources.github", operation, { known }), folder: "cri-dockerd" };
  },

  configuration({ config, root, state, dockerSocket, cgroupDriver, hasGpus }, own): ArchiveEntry[] {
    const fields = {
      "data-root": root,
      "exec-root": state,
      pidfile: `${state}/pid`,
      hosts: [`unix://${dockerSocket}`],
      "containerd-namespace": "localcluster",
      "exec-opts": [`native.cgroupdriver=${cgroupDriver}`],
      "live-restore": true,
      // Pods' networks are the CNI's. With these on, it would undo the rules of a Docker that the user runs.
      bridge: "lc-docker",
      ...{ iptables: false, ip6tables: false, "ip-masq": false, "ip-forward": false },
      // The kubelet rotates the logs of the other runtimes, to the same limits.
      "log-driver": "json-file",
      "log-opts": { "max-size": "10m", "max-file": "5" },
      ...(hasGpus && { "default-runtime": "nvidia", runtimes: { nvidia: { path: NVIDIA_RUNTIME } } }),
    };
    return [{ path: config, content: JSON.stringify(mergeFields(fields, own)), mode: 0o600 }];
  },

  registries(routes): ArchiveEntry[] {
    const mirrors = (routes["docker.io"] ?? []).map(({ url }) => url).filter((url) => !/[/.]docker\.io$/.test(url));
    const insecure = Object.values(routes)
      .flat()
      .flatMap(({ url, insecure }) => (insecure || url.startsWith("http:") ? new URL(url).host : []));
    const content = JSON.stringify({ "registry-mirrors": mirrors, "insecure-registries": [...new Set(insecure)] });
    return [{ path: "docker.json", content }];
  },
};
