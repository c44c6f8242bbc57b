import type { z } from "zod";
import { addonSet } from "./addon-set.js";
import { DRIVER_NAMES } from "./drivers.js";
import { etcdSchema } from "./etcd.js";
import { extraHosts } from "./extra-hosts.js";
import { extraArgsSchema, featureGates } from "./flags.js";
import { imageReference, images } from "./images.js";
import { kubeconfigFile } from "./kubeconfig-file.js";
import type { Mount } from "./mounts.js";
import { apiServerSchema, networkingSchema } from "./networking.js";
import { MAX_NODES, NODE_SETTING_KEYS, nodeList, nodeSettingsSchema } from "./node.js";
import { CLUSTER_KEYS_OF_OTHERS } from "./other-tools.js";
import { registryPortIn } from "./own-addons.js";
import { componentPatches, kubeadmConfigPatches } from "./patches.js";
import { type Binding, LOOPBACK, ports } from "./ports.js";
import { property, section } from "./properties.js";
import { proxySchema, trustedCaCertificates } from "./proxy.js";
import { registriesSchema } from "./registries.js";
import { RUNTIME_NAMES, runtimeOptionsSchema } from "./runtime.js";
import { dnsLabel, flag, oneOf, text, timeoutSeconds } from "./scalars.js";
import { securitySchema } from "./security.js";
import { sourcesSchema } from "./sources.js";
import { DEFAULT_VERSION, kubernetesVersion, upgradeSchema } from "./version.js";

/** Leaves room for `-control-plane-1` in a host name of 63 characters. */
const MAX_CLUSTER_NAME = 47;
const MAX_CONTROL_PLANES = 7;

const NODE_SETTING =
  "a node's setting. Put it in nodeDefaults, on a node in workers or controlPlanes, or on a ClusterNode.";

export const clusterSchema = section(
  {
    name: property(
      dnsLabel
        .max(MAX_CLUSTER_NAME, `must be at most ${MAX_CLUSTER_NAME} characters, to fit in host names.`)
        .optional(),
      {
        about: "The prefix of the nodes' names. It must be unique among the clusters on one Docker or Podman engine.",
        default: "generated from the project, stack and resource names; a rename keeps it",
        change: "replaces",
      },
    ),
    driver: property(oneOf(DRIVER_NAMES).optional(), {
      about:
        "[What the nodes run on](drivers.md): `docker`, `podman`, `ssh`, `local` or `qemu`. [`process`](process.md) gives a control plane with no nodes.",
      default: "`ssh` when nodes have `ssh`; otherwise Docker or Podman, whichever is found",
      change: "replaces",
    }),
    kubernetesVersion: property(kubernetesVersion.optional(), {
      about:
        "`1.36.5`, `v1.36.5`, `1.36` or `stable`. The exact version is pinned until you edit this. Downgrades are refused.",
      default: `\`${DEFAULT_VERSION}\`, [unless the sources have another](changing.md#the-default-version)`,
      change: "rolling",
    }),
    controlPlanes: property(nodeList("control-plane", 1, MAX_CONTROL_PLANES).prefault(1 as never), {
      about: `The number of control plane nodes, up to ${MAX_CONTROL_PLANES}, or a list of nodes.`,
      default: "`1`",
      change: "in place",
    }),
    workers: property(nodeList("worker", 0, MAX_NODES - MAX_CONTROL_PLANES).prefault([]), {
      about: `The number of worker nodes, up to ${MAX_NODES - MAX_CONTROL_PLANES}, or a list of nodes.`,
      default: "`0`",
      change: "in place",
    }),
    nodeDefaults: property(nodeSettingsSchema, {
      about: "Default settings for every node, including each `ClusterNode`. A node's own settings override them.",
      default: "none",
      change: "in place",
    }),
    scheduleOnControlPlanes: property(flag.optional(), {
      about: "Lets ordinary pods run on control planes. Turning it off does not evict them.",
      default: "true while `workers` is empty",
      change: "in place",
    }),
    kubernetes: property(flag.default(true), {
      about:
        "`false` installs only the container runtime. On an existing cluster, it stops Kubernetes and keeps its data.",
      change: "in place",
    }),
    containerRuntime: property(oneOf(RUNTIME_NAMES).default("containerd"), {
      about: "`containerd`, `cri-o` or `docker`. A change restarts the pods.",
      change: "rolling",
    }),
    runtimeOptions: runtimeOptionsSchema,
    nodeImage: property(imageReference.optional(), {
      about:
        "A prebuilt image for container nodes, such as `kindest/node:v1.34.0`. Its tag sets the Kubernetes version.",
      default: "built with your Docker or Podman",
      change: "rolling",
    }),
    proxy: property(proxySchema, {
      about: "The HTTP proxy: `{ http, https, noProxy }`, one URL, or `false` for none. It is stored as a secret.",
      default: "`http_proxy`, `https_proxy` and `no_proxy`, as they are when the cluster is created",
      change: "rolling",
    }),
    trustedCaCertificates: property(trustedCaCertificates, {
      about: "Extra CA certificates, as PEM or paths, to trust for downloads, packages and image pulls.",
      change: "rolling",
    }),
    state: property(oneOf(["running", "paused", "stopped"]).default("running"), {
      about: "`running`; `paused`, which frees the CPU; or `stopped`, which frees the memory too.",
      change: "in place",
    }),
    addons: property(addonSet, {
      about: "[Catalog addons](catalog.md): a list of names, or a map from each to its values, `true` or `false`.",
      default: "`storage` and `load-balancer`, unless they are `false`",
      change: "in place",
    }),
    ports: property(ports.default([]), {
      about:
        'Ports to publish on your machine: `"8080:80"`, `"127.0.0.1:53:30053/udp"` or `{ listenAddress, hostPort, port, protocol, service, node }`.',
      change: "in place",
    }),
    images: property(images.default([]), {
      about:
        "Local Docker or Podman images, or image archives, to load on every node. A rebuilt image is loaded again.",
      change: "in place",
    }),
    registries: registriesSchema,
    kubeconfigFile: property(kubeconfigFile, {
      about:
        "Adds the cluster to a kubeconfig file: `true` for kubectl's default file, a path, or `{ path, switchContext, namespace, embedCerts }`.",
      change: "in place",
    }),
    networking: networkingSchema,
    extraHosts: property(extraHosts.default([]), {
      about:
        'Names that nodes and pods resolve, such as `{ "db.test": "192.0.2.7" }`. `host-gateway` stands for your machine.',
      change: "in place",
    }),
    apiServer: apiServerSchema,
    featureGates: property(featureGates.default({}), {
      about: "Kubernetes' feature gates, for all its components.",
      change: "rolling",
    }),
    extraArgs: extraArgsSchema,
    kubeadmConfigPatches: property(kubeadmConfigPatches.default([]), {
      about: "Merge patches for kubeadm's configuration, as in kind: YAML or objects, each with its `kind`.",
      change: "rolling",
    }),
    componentPatches: property(componentPatches.default([]), {
      about: "Patches for the components that kubeadm sets up, as with its `--patches`: `{ target, type, patch }`.",
      change: "rolling",
    }),
    security: securitySchema,
    etcd: etcdSchema,
    upgrade: upgradeSchema,
    restoreFrom: property(text.min(1, "must be a path.").optional(), {
      about: "A snapshot file to start from. It is read only when the cluster is created.",
      change: "no effect alone",
    }),
    sources: sourcesSchema,
    timeoutSeconds: property(timeoutSeconds, {
      about: "The timeout for each wait, such as for a node to become Ready. A download times out only when it stalls.",
      change: "no effect alone",
    }),
    deleteOnFailure: property(flag.default(false), {
      about: "Deletes the nodes that a failed `up` created. Nodes from earlier runs are kept.",
      change: "no effect alone",
    }),
    allowDataLoss: property(flag.default(false), {
      about: "Lets an edit delete a node, an addon or the cluster even if that deletes [data on volumes](data.md).",
      change: "no effect alone",
    }),
  },
  {
    misplaced: {
      ...CLUSTER_KEYS_OF_OTHERS,
      ...Object.fromEntries(NODE_SETTING_KEYS.map((key) => [key, NODE_SETTING])),
    },
  },
);

export type ClusterSpec = z.output<typeof clusterSchema>;

export const mountsIn = ({ nodeDefaults, controlPlanes, workers }: ClusterSpec): Mount[] =>
  [nodeDefaults, ...controlPlanes, ...workers].flatMap(({ mounts }) => mounts);

/** A port of the engine's machine, and the property that asks for it. */
export type HostPortRequest = Binding & { readonly property: string };

/** All but the API's, which is reserved with the cluster's identity. */
export function hostPortRequests({ ports, addons }: Pick<ClusterSpec, "ports" | "addons">): HostPortRequest[] {
  const hostPort = registryPortIn(addons);
  return [
    ...ports.map((port) => ({ ...port, property: "ports" })),
    ...(hostPort
      ? [{ listenAddress: LOOPBACK, hostPort, protocol: "tcp", property: "addons.registry.port" } as const]
      : []),
  ];
}
