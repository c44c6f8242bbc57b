const STATE = "/var/lib/localcluster";

/** Where things are on a node. The scripts in node-files/ use the same places. */
export const PATHS = {
  programs: "/usr/local/lib/localcluster",
  pki: "/etc/kubernetes/pki",
  kubeletConfig: "/var/lib/kubelet/config.yaml",
  agent: `${STATE}/agent.json`,
  discovery: `${STATE}/discovery.conf`,
  kubeadm: `${STATE}/kubeadm.yaml`,
  kubeletTrial: `${STATE}/kubelet-trial.yaml`,
  patches: `${STATE}/patches`,
  record: `${STATE}/record`,
  registries: `${STATE}/registries`,
  stagedCredentials: `${STATE}/staged-credentials`,
  stagedRegistries: `${STATE}/staged-registries`,
  stagedPki: `${STATE}/staged-pki`,
  stagedPods: `${STATE}/staged-pods`,
  sysctls: `${STATE}/sysctls`,
} as const;

export const program = (name: string): string => `${PATHS.programs}/${name}`;
