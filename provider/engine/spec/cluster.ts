import type { z } from "zod";
import { addonSet } from "./addon-set.js";
import { DRIVER_NAMES } from "./drivers.js";
import { etcdSchema } from "./etcd.js";
import { extraArgsSchema, featureGates } from "./flags.js";
import { imageReference, images } from "./images.js";
import { kubeconfigFile } from "./kubeconfig-file.js";
import type { Mount } from "./mounts.js";
import { apiServerSchema, networkingSchema } from "./networking.js";
import { MAX_NODES, NODE_SETTING_KEYS, nodeList, nodeSettingsSchema } from "./node.js";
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
        about: "The prefix of the nodes' names. No two clusters on an engine share one.",
        default: "made from project, stack and resource name, and kept across renames",
        change: "replaces",
      },
    ),
    driver: property(oneOf(DRIVER_NAMES).optional(), {
      about: "[What the nodes run on](drivers.md): `docker`, `podman`, `ssh`, `local` or `qemu`.",
      default: "`ssh` when nodes have `ssh`; else the engine that is found",
      change: "replaces",
    }),
    kubernetesVersion: property(kubernetesVersion.optional(), {
      about: "`1.34.3`, `v1.34.3`, `1.34` or `stable`. It is resolved again only when the text changes. Never lower.",
      default: `\`${DEFAULT_VERSION}\``,
      change: "rolling",
    }),
    controlPlanes: property(nodeList("control-plane", 1, MAX_CONTROL_PLANES).prefault(1 as never), {
      about: `A count up to ${MAX_CONTROL_PLANES}, or a list of nodes.`,
      default: "`1`",
      change: "in place",
    }),
    workers: property(nodeList("worker", 0, MAX_NODES - MAX_CONTROL_PLANES).prefault([]), {
      about: `A count up to ${MAX_NODES - MAX_CONTROL_PLANES}, or a list of nodes.`,
      default: "`0`",
      change: "in place",
    }),
    nodeDefaults: property(nodeSettingsSchema, {
      about: "Node settings that lie under every node's own, a `ClusterNode`'s too.",
      default: "none",
      change: "in place",
    }),
    scheduleOnControlPlanes: property(flag.optional(), {
      about: "Lets ordinary pods run on control planes. Turning it off evicts nothing.",
      default: "true while `workers` is empty",
      change: "in place",
    }),
    kubernetes: property(flag.default(true), {
      about: "`false` gives hosts with a runtime only. On a living cluster, it stops Kubernetes and keeps its data.",
      change: "in place",
    }),
    containerRuntime: property(oneOf(RUNTIME_NAMES).default("containerd"), {
      about: "`containerd`, `cri-o` or `docker`. A change restarts the pods.",
      change: "rolling",
    }),
    runtimeOptions: runtimeOptionsSchema,
    nodeImage: property(imageReference.optional(), {
      about: "A ready image for container nodes, such as `kindest/node:v1.34.0`. Its tag gives the version.",
      default: "baked on the engine",
      change: "rolling",
    }),
    proxy: property(proxySchema, {
      about: "`{ http, https, noProxy }`, one URL, or `false`. It is kept as a secret.",
      default: "the environment's when the cluster is made",
      change: "rolling",
    }),
    trustedCaCertificates: property(trustedCaCertificates, {
      about: "More authorities, in PEM or as paths, for downloads, packages and image pulls.",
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
      about: '`"8080:80"`, `"127.0.0.1:53:30053/udp"` or `{ listenAddress, hostPort, port, protocol, service, node }`.',
      change: "in place",
    }),
    images: property(images.default([]), {
      about: "Images of the engine, and archives, to load on every node. New content under a tag is a change.",
      change: "in place",
    }),
    registries: registriesSchema,
    kubeconfigFile: property(kubeconfigFile, {
      about:
        "`true` for the file that kubectl would write, a path, or `{ path, switchContext, namespace, embedCerts }`.",
      change: "in place",
    }),
    networking: networkingSchema,
    apiServer: apiServerSchema,
    featureGates: property(featureGates.default({}), {
      about: "Kubernetes' feature gates, for all its components.",
      change: "rolling",
    }),
    extraArgs: extraArgsSchema,
    kubeadmConfigPatches: property(kubeadmConfigPatches.default([]), {
      about: "Merge patches of kubeadm's configuration, as in kind: YAML or objects, each with its `kind`.",
      change: "rolling",
    }),
    componentPatches: property(componentPatches.default([]), {
      about: "kubeadm's own patches: `{ target, type, patch }`.",
      change: "rolling",
    }),
    security: securitySchema,
    etcd: etcdSchema,
    upgrade: upgradeSchema,
    restoreFrom: property(text.min(1, "must be a path.").optional(), {
      about: "A snapshot file to start from. It is read only when the cluster is made.",
      change: "no effect alone",
    }),
    sources: sourcesSchema,
    timeoutSeconds: property(timeoutSeconds, {
      about: "The limit on each wait. A download fails only when it stalls.",
      change: "no effect alone",
    }),
    deleteOnFailure: property(flag.default(false), {
      about: "Removes the hosts that a failed `up` made, and never older ones.",
      change: "no effect alone",
    }),
    allowDataLoss: property(flag.default(false), {
      about: "Lets an edit delete [the data of claims](data.md), with a node, an addon or the whole cluster.",
      change: "no effect alone",
    }),
  },
  {
    misplaced: Object.fromEntries(NODE_SETTING_KEYS.map((key) => [key, NODE_SETTING])),
  },
);

export type ClusterSpec = z.output<typeof clusterSchema>;

export const mountsIn = ({ nodeDefaults, controlPlanes, workers }: ClusterSpec): Mount[] =>
  [nodeDefaults, ...controlPlanes, ...workers].flatMap(({ mounts }) => mounts);

/** A port of the engine's machine, and the property that asks for it. */
export type Claim = Binding & { readonly property: string };

/** All but the API's, which is reserved with the cluster's identity. */
export function hostPortRequests({ ports, addons }: Pick<ClusterSpec, "ports" | "addons">): Claim[] {
  const hostPort = registryPortIn(addons);
  return [
    ...ports.map((port) => ({ ...port, property: "ports" })),
    ...(hostPort
      ? [{ listenAddress: LOOPBACK, hostPort, protocol: "tcp", property: "addons.registry.port" } as const]
      : []),
  ];
}
