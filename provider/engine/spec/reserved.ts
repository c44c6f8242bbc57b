// What we set on a node ourselves, so that no argument may. Every program loads this, so it has no schema.
import { posix } from "node:path";
import { SHARED_VOLUMES } from "../../agent/contract.js";

export const CONFIG_KINDS = [
  "ClusterConfiguration",
  "InitConfiguration",
  "JoinConfiguration",
  "KubeletConfiguration",
  "KubeProxyConfiguration",
] as const;
export type ConfigKind = (typeof CONFIG_KINDS)[number];

const REGISTRATION = [
  "nodeRegistration.name",
  "nodeRegistration.criSocket",
  "nodeRegistration.taints",
  "patches",
  "skipPhases",
];

/** Each has an argument of its own, or cannot change once the cluster exists. */
export const FIXED_FIELDS: Record<ConfigKind, readonly string[]> = {
  ClusterConfiguration: [
    "networking",
    "controlPlaneEndpoint",
    "kubernetesVersion",
    "certificatesDir",
    "clusterName",
    "proxy",
    "etcd.external",
    "etcd.local.dataDir",
  ],
  InitConfiguration: [...REGISTRATION, "localAPIEndpoint"],
  JoinConfiguration: [
    ...REGISTRATION,
    "discovery.bootstrapToken",
    "discovery.file",
    "discovery.tlsBootstrapToken",
    "controlPlane",
  ],
  KubeletConfiguration: ["staticPodPath"],
  KubeProxyConfiguration: ["mode", "clusterCIDR"],
};

/** Where a kubeadm document holds the flags of each component. */
export const FLAG_PATHS = {
  apiServer: ["apiServer", "extraArgs"],
  controllerManager: ["controllerManager", "extraArgs"],
  scheduler: ["scheduler", "extraArgs"],
  etcd: ["etcd", "local", "extraArgs"],
  kubelet: ["nodeRegistration", "kubeletExtraArgs"],
} as const;

/** The cluster depends on their values. */
export const MANAGED_FLAGS: Record<string, RegExp> = {
  apiServer:
    /^(advertise-address|secure-port|etcd-(servers|cafile|certfile|keyfile)|client-ca-file|service-cluster-ip-range|encryption-provider-config)$/,
  controllerManager: /^(leader-elect|secure-port|cluster-cidr|service-cluster-ip-range|kubeconfig)$/,
  scheduler: /^(leader-elect|secure-port|kubeconfig)$/,
  etcd: /^(name|data-dir|(initial-|listen-(client|peer)-|advertise-).*|(peer-)?(cert-file|key-file|trusted-ca-file))$/,
  kubelet: /^(config|(bootstrap-)?kubeconfig|node-ip|hostname-override|root-dir)$/,
  kubeProxy: /^(config|kubeconfig|hostname-override|cluster-cidr|proxy-mode)$/,
};

/** It is replaced whenever the registries' logins are written, which a mount would prevent. */
export const KUBELET_LOGINS = "/var/lib/kubelet/config.json";

const NEEDED_PATHS = [
  ...["/bin", "/sbin", "/lib", "/dev", "/proc", "/sys", "/run", "/tmp", "/etc/kubernetes", "/usr/bin", "/usr/lib"],
  ...["/usr/local/lib/localcluster", "/opt/localcluster", "/opt/cni/bin"],
  ...["/var/lib/localcluster", "/var/lib/containerd", "/var/lib/etcd", KUBELET_LOGINS],
];

/** Whether a mount there covers something that a node cannot work without. */
export function hidesNodeFiles(nodePath: string): boolean {
  const folder = posix.join(nodePath, "/");
  return folder.startsWith(`${SHARED_VOLUMES}/`) || NEEDED_PATHS.some((needed) => `${needed}/`.startsWith(folder));
}

/** The plugin of containerd that serves the kubelet, by its name in the format of our configuration. */
export const CRI_PLUGIN = "io.containerd.grpc.v1.cri";
