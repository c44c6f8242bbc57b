import type { Input } from "@pulumi/pulumi";
import type { ClusterAddonName } from "../engine/index.js";
import type { ComponentPatchArgs, EtcdArgs, ExtraArgs, SecurityArgs, UpgradeArgs } from "./component-args.js";
import type { Dictionary, List, NodeArgs, NodeDefaultsArgs } from "./node-args.js";

export interface NetworkingArgs {
  /** The subnet of the nodes' own addresses. Default: a free one. A change replaces the cluster. */
  nodeSubnet?: Input<string>;
  /** The subnet of pods. Default: a free one. A change replaces the cluster. */
  podSubnet?: Input<string>;
  /** The subnet of Services. Default: a free one. A change replaces the cluster. */
  serviceSubnet?: Input<string>;
  /** Default: `cluster.local`. A change replaces the cluster. */
  dnsDomain?: Input<string>;
  /** Default: `ipv4`. With `dual`, give a subnet of each family, separated by a comma. A change replaces the cluster. */
  ipFamily?: Input<"ipv4" | "ipv6" | "dual">;
  /** With `none`, you install your own CNI plugin with an `Addon`. A change replaces the cluster. */
  cni?: Input<"builtin" | "none">;
  /** Default: `iptables`. A change restarts kube-proxy. */
  kubeProxyMode?: Input<"iptables" | "nftables" | "ipvs" | "none">;
  /** An existing Docker or Podman network that the nodes also join, such as a Compose project's. It is never deleted. */
  network?: Input<string>;
  /** Destinations that pods reach without masquerading (SNAT), in addition to pods and nodes. */
  nonMasqueradeCidrs?: List<string>;
  /** Default: `auto`, which uses VXLAN only between machines on different networks. Most clouds need `always`. */
  vxlan?: Input<"auto" | "always">;
  /** How many CoreDNS pods run. Default: 1, or 2 with several control planes. */
  dnsReplicas?: Input<number | string>;
  /** Makes CoreDNS log every query. */
  logDnsQueries?: Input<boolean | string>;
}

export interface ApiServerArgs {
  /** The address on which the API is published. Default: loopback. A change is refused. */
  listenAddress?: Input<string>;
  /** The port on which the API is published. Default: a free one. A change is refused. */
  port?: Input<number | string>;
  /** More names and addresses for the API server's certificate. */
  certSANs?: List<string>;
  /** An unused address on the control plane machines' network, for keepalived. A change is refused. */
  virtualIp?: Input<string>;
  /** `"host:port"` of your own load balancer, in front of the control planes' machines. A change is refused. */
  endpoint?: Input<string>;
}

export interface RuntimeOptionsArgs {
  /** A release of containerd, CRI-O or cri-dockerd to download. Default: one that supports the Kubernetes version. */
  version?: Input<string>;
  /** For the runtime and the kubelet alike. Default: `systemd`. */
  cgroupDriver?: Input<"systemd" | "cgroupfs">;
  /** Where the runtime listens. */
  socket?: Input<string>;
  /** Fields to merge into the runtime's own configuration file. */
  config?: Input<string | object>;
}

/** A URL may hold a login, and is kept as a secret. */
export interface ProxyArgs {
  http?: Input<string>;
  https?: Input<string>;
  /** Names, addresses and CIDRs. The cluster's own are added. */
  noProxy?: Input<string | readonly Input<string>[]>;
}

/** Traffic goes to the LoadBalancer Service that serves `port`, or else to that port on the nodes. */
export interface PortArgs {
  /** Default: `127.0.0.1`. */
  listenAddress?: Input<string>;
  /** Default: `port`. */
  hostPort?: Input<number | string>;
  port: Input<number | string>;
  /** Default: `tcp`. */
  protocol?: Input<"tcp" | "udp" | "TCP" | "UDP">;
  /** The LoadBalancer or NodePort Service to forward to, as `namespace/name`. */
  service?: Input<string>;
  /** The one node to forward to. */
  node?: Input<string>;
}

/** Keys are registry hosts, such as `docker.io`. A change restarts nothing. */
export interface RegistriesArgs {
  /** For each registry, a URL or several, tried in order before the registry itself. */
  mirrors?: Dictionary<string | readonly Input<string>[]>;
  /** Registry hosts to reach without verifying their certificate, or over plain HTTP. */
  insecure?: List<string>;
  /** The login of each registry or mirror. It is kept as a secret. */
  auth?: Dictionary<{ username: Input<string>; password: Input<string> }>;
  /** Registries to run a pull-through cache for, which outlives the cluster. `true` means `docker.io`. */
  cache?: Input<boolean | readonly Input<string>[]>;
}

export interface KubeconfigFileArgs {
  /** Default: the file that kubectl would write. */
  path?: Input<string>;
  /** Makes the context the current one when it is added. Default: true. */
  switchContext?: Input<boolean | string>;
  /** The context's namespace. */
  namespace?: Input<string>;
  /** `false` keeps the certificates and the key in a folder beside the file. Default: true. */
  embedCerts?: Input<boolean | string>;
}

/** Mirrors. They override those in the YAML file that `LOCALCLUSTER_SOURCES` names. */
export interface SourcesArgs {
  /** A mirror of the Kubernetes release site. */
  releases?: Input<string>;
  /** The repository that holds the control plane's images, as for kubeadm. */
  imageRepository?: Input<string>;
  /** A mirror for each registry, such as `{ "docker.io": "http://mirror:5000" }`. New nodes pull through it. */
  images?: Dictionary<string>;
  /** A mirror of the Debian archive. */
  packages?: Input<string>;
  /** The Debian image that nodes start from. */
  baseImage?: Input<string>;
  /** A mirror of Helm's download site, used when `helm` is not on PATH. */
  helm?: Input<string>;
  /** A mirror of Debian's cloud images, for the `qemu` driver. */
  vmImages?: Input<string>;
  /** A mirror of CRI-O's releases. */
  crio?: Input<string>;
  /** A mirror of GitHub, for the releases of containerd, cri-dockerd and etcd. */
  github?: Input<string>;
  /** A mirror of NVIDIA's container toolkit. */
  nvidia?: Input<string>;
  /** A folder with etcd, kube-apiserver, kube-controller-manager and kube-scheduler, for the `process` driver. */
  programs?: Input<string>;
  /** A file from `localcluster bundle`, which then serves every download. */
  bundle?: Input<string>;
}

/** Unless its comment says otherwise, an argument changes in place, and the data and the kubeconfig stay. */
export interface LocalClusterArgs {
  /** The prefix of the nodes' names. Default: made from project, stack and resource name. A change replaces. */
  name?: Input<string>;
  /** What the nodes run on. Default: `ssh` when nodes have `ssh`; else the engine that is found. A change replaces. */
  driver?: Input<"docker" | "podman" | "ssh" | "local" | "qemu" | "process">;
  /** `1.36.5`, `v1.36.5`, `1.36` or `stable`, resolved again only when the text changes. A later one upgrades. */
  kubernetesVersion?: Input<string>;
  /** A count, or a list of nodes. Default: 1. */
  controlPlanes?: Input<number | string | readonly Input<NodeArgs>[]>;
  /** A count, or a list of nodes. Default: 0. */
  workers?: Input<number | string | readonly Input<NodeArgs>[]>;
  /** Default settings for every node, including each `ClusterNode`. A node's own settings override them. */
  nodeDefaults?: Input<NodeDefaultsArgs>;
  /** Lets ordinary pods run on control planes. Default: true while `workers` is empty. */
  scheduleOnControlPlanes?: Input<boolean | string>;
  /** `false` installs only the container runtime. On an existing cluster, it stops Kubernetes and keeps its data. */
  kubernetes?: Input<boolean | string>;
  /** Default: `containerd`. A change restarts the pods, one node at a time. */
  containerRuntime?: Input<"containerd" | "cri-o" | "docker">;
  /** The runtime's version, cgroup driver, socket and configuration. */
  runtimeOptions?: Input<RuntimeOptionsArgs>;
  /** A prebuilt image for container nodes, such as `kindest/node:v1.34.0`. Its tag sets the Kubernetes version. */
  nodeImage?: Input<string>;
  /** For downloads, packages, pulls and the kubelet. Default: the environment's when the cluster is created. */
  proxy?: Input<false | string | ProxyArgs>;
  /** Extra CA certificates, as PEM or paths, to trust for downloads, packages and pulls. */
  trustedCaCertificates?: Input<string | readonly Input<string>[]>;
  /** `paused` frees the CPU, and `stopped` the memory too. Default: `running`. */
  state?: Input<"running" | "paused" | "stopped">;
  /** Catalog addons: a list of names, or a map from each name to its values, `true` or `false`. `storage` and `load-balancer` are on unless `false`. */
  addons?: Input<readonly Input<ClusterAddonName>[] | Partial<Record<ClusterAddonName, Input<boolean | object>>>>;
  /** Ports to publish on this machine, such as `"8080:80"` or `"127.0.0.1:53:30053/udp"`. No node restarts. */
  ports?: List<string | number | PortArgs>;
  /** Local Docker or Podman images, or image archives, to load on every node. A rebuilt image is loaded again. */
  images?: List<string>;
  /** Mirrors, logins and caches for the images that nodes pull. */
  registries?: Input<RegistriesArgs>;
  /** Merges the cluster's context into a kubeconfig: `true` for kubectl's own, or a path. Default: no file. */
  kubeconfigFile?: Input<boolean | string | KubeconfigFileArgs>;
  /** Subnets, IP families, the pod network and DNS. */
  networking?: Input<NetworkingArgs>;
  /** Names that nodes and pods resolve: a map to addresses, or a list of `name=address`. `host-gateway` is your machine. */
  extraHosts?: Input<Record<string, Input<string | readonly Input<string>[]>> | readonly Input<string>[]>;
  /** Where the API is published. */
  apiServer?: Input<ApiServerArgs>;
  /** Kubernetes' feature gates, for all its components. */
  featureGates?: Dictionary<boolean | string>;
  /** More flags for each component. */
  extraArgs?: Input<ExtraArgs>;
  /** Merge patches of kubeadm's configuration, as in kind: YAML or objects, each with its `kind`. */
  kubeadmConfigPatches?: List<string | object>;
  /** kubeadm's own patches of the static pods, the kubelet's configuration and CoreDNS. */
  componentPatches?: List<ComponentPatchArgs>;
  /** The CA, authentication, webhooks, the audit log and encryption. */
  security?: Input<SecurityArgs>;
  /** The cluster's etcd, or an external one. */
  etcd?: Input<EtcdArgs>;
  /** How a change of `kubernetesVersion` is made. */
  upgrade?: Input<UpgradeArgs>;
  /** A file from `localcluster snapshot save` to start from. It is read only when the cluster is created. */
  restoreFrom?: Input<string>;
  /** Where things are downloaded from. Default: upstream. */
  sources?: Input<SourcesArgs>;
  /** The timeout for each wait. A download times out only when it stalls. Default: 600. */
  timeoutSeconds?: Input<number | string>;
  /** Deletes the nodes that a failed `up` created. Nodes from earlier runs are kept. */
  deleteOnFailure?: Input<boolean | string>;
  /** Lets an edit delete a node, an addon or the cluster even if that deletes data on volumes. */
  allowDataLoss?: Input<boolean | string>;
}
