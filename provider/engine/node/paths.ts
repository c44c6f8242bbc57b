const PROGRAMS = "/usr/local/lib/localcluster";
const STATE = "/var/lib/localcluster";

/** Where things are on a node. The scripts in node-files/ use the same places, which a test checks. */
export const PATHS = {
  programs: PROGRAMS,
  /** Beside the files, not on the volume: a container that is made again has those of its image. */
  filesVersion: `${PROGRAMS}/version`,
  settings: "/etc/localcluster",
  vendorList: "/etc/localcluster/vendor.list",
  machine: `${STATE}/machine`,
  runtimeData: `${STATE}/runtimes`,
  bundledPackages: "/var/tmp/localcluster-packages",
  pki: "/etc/kubernetes/pki",
  agent: `${STATE}/agent.json`,
  discovery: `${STATE}/discovery.conf`,
  kubeadm: `${STATE}/kubeadm.yaml`,
  kubeletValidationConfig: `${STATE}/kubelet-trial.yaml`,
  patches: `${STATE}/patches`,
  manifests: "/etc/kubernetes/manifests",
  caChain: "/etc/kubernetes/pki/ca-chain.crt",
  componentFiles: "/etc/kubernetes/localcluster",
  auditLogs: "/var/log/kubernetes",
  kubeletCertificates: "/var/lib/kubelet/pki",
  kubeletFlags: `${STATE}/kubelet-flags`,
  components: `${STATE}/components.json`,
  secretsKey: `${STATE}/secrets-key`,
  releases: `${STATE}/releases`,
  snapshot: `${STATE}/snapshot`,
  beforeUpgrade: `${STATE}/before-upgrade`,
  restoring: `${STATE}/restoring`,
  record: `${STATE}/record`,
  registries: `${STATE}/registries`,
  stagedCredentials: `${STATE}/staged-credentials`,
  stagedRegistries: `${STATE}/staged-registries`,
  stagedPki: `${STATE}/staged-pki`,
  stagedPods: `${STATE}/staged-pods`,
  sysctls: `${STATE}/sysctls`,
  extraHosts: `${STATE}/hosts`,
} as const;

export const program = (name: string): string => `${PATHS.programs}/${name}`;

/** Runs `argv` with the programs of that version of Kubernetes. */
export function withRelease(version: string, ...argv: string[]): string[] {
  return [program("with-release"), version, ...argv];
}

export const kubeadm = (version: string, ...args: string[]): string[] => withRelease(version, "kubeadm", ...args);
