import semver from "semver";
import { API_PORT, type Identity, internalAuthority, reachableAddress } from "../identity.js";
import { CLUSTER_LABEL } from "../kubernetes/nodes.js";
import { PATHS } from "../preparation/paths.js";
import { containerd } from "../runtimes/containerd.js";
import type { Role } from "../spec/node.js";
import type { Taint } from "../spec/node-values.js";
import { toYaml } from "../yaml.js";

export interface Cluster {
  readonly identity: Identity;
  readonly version: string;
  readonly timeoutSeconds: number;
}

export interface Registration {
  readonly name: string;
  readonly role: Role;
  readonly addresses: readonly string[];
  readonly taints: readonly Taint[];
}

/** What can change about the control plane while the cluster lives. */
export interface ControlPlaneSettings {
  readonly certSANs: readonly string[];
  /** Off for a lone control plane, which then starts at once and never gives up its lease under load. */
  readonly leaderElection: boolean;
}

/** A kubelet that is not healthy by then will not be. */
const KUBELET_PATIENCE_SECONDS = 90;

const hasV1beta4 = (version: string): boolean => semver.gte(version, "1.31.0");

const typed = (version: string, kind: string): object => ({
  apiVersion: `kubeadm.k8s.io/${hasV1beta4(version) ? "v1beta4" : "v1beta3"}`,
  kind,
});

const extraArgs = (version: string, flags: Record<string, string>): object =>
  hasV1beta4(version) ? Object.entries(flags).map(([name, value]) => ({ name, value })) : flags;

function nodeFields({ identity, version, timeoutSeconds }: Cluster, node: Registration): object {
  const wait = `${timeoutSeconds}s`;
  const kubeletHealthCheck = `${Math.min(timeoutSeconds, KUBELET_PATIENCE_SECONDS)}s`;
  return {
    nodeRegistration: {
      name: node.name,
      criSocket: containerd.socket,
      taints: node.taints,
      kubeletExtraArgs: extraArgs(version, {
        "node-ip": node.addresses.join(","),
        "node-labels": `${CLUSTER_LABEL}=${identity.clusterId}`,
      }),
    },
    patches: { directory: PATHS.patches },
    ...(hasV1beta4(version) && {
      timeouts: { controlPlaneComponentHealthCheck: wait, kubeletHealthCheck, discovery: wait, tlsBootstrap: wait },
    }),
  };
}

const localAPIEndpoint = (node: Registration): object => ({ advertiseAddress: node.addresses[0], bindPort: API_PORT });

function clusterConfiguration(cluster: Cluster, settings: ControlPlaneSettings, certificatesDir: string): object {
  const { identity, version } = cluster;
  const election = { extraArgs: extraArgs(version, { "leader-elect": `${settings.leaderElection}` }) };
  return {
    ...typed(version, "ClusterConfiguration"),
    clusterName: identity.name,
    kubernetesVersion: `v${version}`,
    controlPlaneEndpoint: internalAuthority(identity),
    certificatesDir,
    networking: {
      podSubnet: identity.podSubnet.join(","),
      serviceSubnet: identity.serviceSubnet.join(","),
      dnsDomain: identity.dnsDomain,
    },
    apiServer: {
      certSANs: [...new Set(["localhost", "127.0.0.1", "::1", reachableAddress(identity), ...settings.certSANs])],
      ...(!hasV1beta4(version) && { timeoutForControlPlane: `${cluster.timeoutSeconds}s` }),
    },
    controllerManager: election,
    scheduler: election,
    ...(hasV1beta4(version) && {
      encryptionAlgorithm: "ECDSA-P256",
      proxy: { disabled: identity.kubeProxyMode === "none" },
    }),
  };
}

export const kubeletConfiguration = (fields: object): object => ({
  apiVersion: "kubelet.config.k8s.io/v1beta1",
  kind: "KubeletConfiguration",
  ...fields,
});

const kubeProxyConfiguration = ({ kubeProxyMode }: Identity): object => ({
  apiVersion: "kubeproxy.config.k8s.io/v1alpha1",
  kind: "KubeProxyConfiguration",
  mode: kubeProxyMode === "none" ? undefined : kubeProxyMode,
  // Any other value sets the size of the whole machine's connection table.
  conntrack: { maxPerCore: 0 },
});

/** For `kubeadm init`, and for its single phases later. */
export function initConfiguration(
  cluster: Cluster,
  node: Registration,
  settings: ControlPlaneSettings,
  certificatesDir: string = PATHS.pki,
): string {
  const { identity, version } = cluster;
  return toYaml(
    {
      ...typed(version, "InitConfiguration"),
      ...nodeFields(cluster, node),
      localAPIEndpoint: localAPIEndpoint(node),
      // kubeadm insists on making a token. Joins make their own, so this one expires at once.
      bootstrapTokens: [{ ttl: "1s" }],
      // The preflight checks judge the engine's machine, which a container cannot mend.
      skipPhases: [
        "preflight",
        "show-join-command",
        ...(identity.kubeProxyMode === "none" ? ["addon/kube-proxy"] : []),
      ],
    },
    clusterConfiguration(cluster, settings, certificatesDir),
    kubeletConfiguration({ failSwapOn: false }),
    kubeProxyConfiguration(identity),
  );
}

export function joinConfiguration(cluster: Cluster, node: Registration, token: string): string {
  return toYaml({
    ...typed(cluster.version, "JoinConfiguration"),
    ...nodeFields(cluster, node),
    // A file spares the wait for a signature that discovery by token has.
    discovery: { file: { kubeConfigPath: PATHS.discovery }, tlsBootstrapToken: token },
    controlPlane: node.role === "control-plane" ? { localAPIEndpoint: localAPIEndpoint(node) } : undefined,
    skipPhases: ["preflight"],
  });
}

/** A document in which `kubeadm config validate` checks a kubelet's fields. */
export function kubeletTrial(version: string, fields: object): string {
  return toYaml(
    { ...typed(version, "InitConfiguration"), localAPIEndpoint: { advertiseAddress: "192.0.2.1" } },
    { ...typed(version, "ClusterConfiguration"), kubernetesVersion: `v${version}` },
    kubeletConfiguration(fields),
  );
}
