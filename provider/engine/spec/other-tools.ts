// The keys of kind's files and the flags of minikube, each with the argument that stands for it here.

type Advice = Readonly<Record<string, string>>;

const camelCase = (flag: string): string => flag.replace(/-(\w)/g, (_, letter: string) => letter.toUpperCase());

const ofKind = (ours: Advice): Advice =>
  Object.fromEntries(Object.entries(ours).map(([key, instead]) => [key, `is kind's name. Use ${instead}.`]));

/** People write a flag as it is, or as a property. */
const ofMinikube = (ours: Advice): Advice =>
  Object.fromEntries(
    Object.entries(ours).flatMap(([flag, instead]) =>
      [flag, camelCase(flag)].map((key) => [key, `is minikube's name. Use ${instead}.`]),
    ),
  );

const WHOLE_FILE = "fromKindConfig(path) for a whole kind file, or remove it";

const KIND_NETWORKING = ofKind({
  apiServerAddress: "apiServer.listenAddress",
  apiServerPort: "apiServer.port",
  disableDefaultCNI: 'networking.cni: "none"',
});

const MINIKUBE_NETWORKING = ofMinikube({
  subnet: "networking.nodeSubnet",
  "service-cluster-ip-range": "networking.serviceSubnet",
});

export const NETWORKING_KEYS_OF_OTHERS: Advice = {
  ...KIND_NETWORKING,
  ...MINIKUBE_NETWORKING,
  dnsSearch: "is kind's, and has no equivalent. Remove it, and give the pods that need it dnsConfig.searches.",
};

export const NODE_KEYS_OF_OTHERS: Advice = {
  ...ofKind({
    image: "the cluster's kubernetesVersion or nodeImage",
    extraMounts: "mounts",
    extraPortMappings: "the cluster's ports, each with this node as its node",
    kubeadmConfigPatches: "the node's labels, taints and kubelet, or the cluster's kubeadmConfigPatches",
    kubeadmConfigPatchesJSON6902: "the node's labels, taints and kubelet, or the cluster's kubeadmConfigPatches",
  }),
  ...ofMinikube({ mount: "mounts", "mount-string": "mounts" }),
};

export const MOUNT_KEYS_OF_OTHERS: Advice = {
  ...ofKind({ containerPath: "nodePath" }),
  selinuxRelabel: "is kind's, and has no equivalent. Remove it.",
};

export const PORT_KEYS_OF_OTHERS: Advice = ofKind({ containerPort: "port" });

export const CLUSTER_KEYS_OF_OTHERS: Advice = {
  ...KIND_NETWORKING,
  ...MINIKUBE_NETWORKING,
  ...ofKind({
    apiVersion: WHOLE_FILE,
    kind: WHOLE_FILE,
    image: "kubernetesVersion, or nodeImage",
    extraMounts: "nodeDefaults.mounts",
    extraPortMappings: "ports",
    runtimeConfig: 'extraArgs.apiServer["runtime-config"]',
    kubeadmConfigPatchesJSON6902: "kubeadmConfigPatches, which are merge patches",
    containerdConfigPatches: "registries for mirrors and logins, and runtimeOptions.config for the rest",
    containerdConfigPatchesJSON6902: "registries for mirrors and logins, and runtimeOptions.config for the rest",
    ipFamily: "networking.ipFamily",
    podSubnet: "networking.podSubnet",
    serviceSubnet: "networking.serviceSubnet",
    kubeProxyMode: "networking.kubeProxyMode",
  }),
  ...ofMinikube({
    profile: "name",
    "vm-driver": "driver",
    ha: "controlPlanes: 3",
    "no-kubernetes": "kubernetes: false",
    mount: "nodeDefaults.mounts",
    "mount-string": "nodeDefaults.mounts",
    cni: "networking.cni",
    "network-plugin": "networking.cni",
    network: "networking.network",
    "dns-domain": "networking.dnsDomain",
    "extra-config": "extraArgs",
    "apiserver-names": "apiServer.certSANs",
    "apiserver-ips": "apiServer.certSANs",
    "apiserver-port": "apiServer.port",
    "listen-address": "apiServer.listenAddress",
    "registry-mirror": "registries.mirrors",
    "insecure-registry": "registries.insecure",
    "image-repository": "sources.imageRepository",
    "binary-mirror": "sources.releases",
    "base-image": "nodeImage",
    "cri-socket": "runtimeOptions.socket",
    "force-systemd": "runtimeOptions.cgroupDriver",
    "keep-context": "kubeconfigFile.switchContext",
    "embed-certs": "kubeconfigFile.embedCerts",
    namespace: "kubeconfigFile.namespace",
    "wait-timeout": "timeoutSeconds",
    "ssh-ip-address": "a node's ssh.host",
    "ssh-port": "a node's ssh.port",
    "ssh-user": "a node's ssh.user",
    "ssh-key": "a node's ssh.privateKey",
  }),
  nodes: "is kind's and minikube's name. Use controlPlanes and workers.",
};
