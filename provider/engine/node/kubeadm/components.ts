// From a cluster's arguments to what each of Kubernetes' programs is given. It holds for every version.

import type { ArchiveEntry } from "../../base/archive.js";
import { InputError } from "../../base/errors.js";
import { fingerprint } from "../../base/fingerprint.js";
import { toJson } from "../../base/yaml.js";
import type { ClusterSpec } from "../../spec/cluster.js";
import { type Fields, mergeFields } from "../../spec/documents.js";
import type { Flags } from "../../spec/flags.js";
import type { Role } from "../../spec/node.js";
import type { ComponentPatch, ConfigPatch } from "../../spec/patches.js";
import type { ConfigKind } from "../../spec/reserved.js";
import { readCertificates, readKeyPair } from "../../spec/user-files.js";
import { canPatchDns } from "../../spec/version.js";
import { PATHS } from "../paths.js";
import { splitProxyFlags } from "./proxy-flags.js";
import { type AddFile, type GivenFlags, securityFlags } from "./security.js";

/** By their names in arguments, and as pods. */
export const PROGRAMS = {
  etcd: "etcd",
  apiServer: "kube-apiserver",
  controllerManager: "kube-controller-manager",
  scheduler: "kube-scheduler",
} as const;
export type Program = keyof typeof PROGRAMS;

/** It holds secrets. Each control plane keeps a copy, which later releases read: add to it, never rename. */
export interface Components {
  readonly flags: Readonly<Record<Program, Flags>>;
  /** What the API server reads, by path. A path changes with its content, so new content restarts the server. */
  readonly files: Readonly<Record<string, string>>;
  readonly certSANs: readonly string[];
  /** More fields of kubeadm's documents. */
  readonly cluster: Fields;
  readonly init: Fields;
  readonly patches: readonly ComponentPatch[];
  /** Absent when there is no kube-proxy. */
  readonly proxy?: { readonly config: Fields; readonly flags: Flags };
  readonly etcdImage?: string;
  readonly externalEtcd?: Fields;
  readonly separateEvents: boolean;
  readonly encryptSecrets: boolean;
}

/** What the cluster gives every kubelet of one role. */
export interface KubeletSettings {
  /** A node's own `kubelet` overrides them. */
  readonly fields: Fields;
  readonly flags: Flags;
  readonly patches: readonly ComponentPatch[];
  /** More fields of the JoinConfiguration. */
  readonly join: Fields;
}

export const KUBELET_KEYS = ["featureGates", "extraArgs", "kubeadmConfigPatches", "componentPatches"] as const;
export const COMPONENT_KEYS = [...KUBELET_KEYS, "security", "etcd", "networking", "apiServer"] as const;

export const EVENTS_ETCD = { name: "etcd-events", ports: { 2379: 2382, 2380: 2383, 2381: 2384 } } as const;

/** Lists, to which each source adds. */
const CUMULATIVE = ["feature-gates", "enable-admission-plugins", "node-labels"];

const patchesOf = (spec: Pick<ClusterSpec, "kubeadmConfigPatches">, kind: ConfigKind): ConfigPatch[] =>
  spec.kubeadmConfigPatches.filter((patch) => patch.kind === kind);

const patched = (spec: Pick<ClusterSpec, "kubeadmConfigPatches">, kind: ConfigKind, fields: Fields = {}): Fields =>
  patchesOf(spec, kind)
    .map((patch) => patch.fields)
    .reduce(mergeFields, fields);

/** A later source of the user's wins. None may undo what another argument has asked for. */
function combine(component: string, own: GivenFlags, theirs: readonly (Flags | undefined)[]): Flags {
  const flags = new Map(
    Object.entries(own).flatMap(([name, value]) => (value === undefined ? [] : [[name, [`${value}`]] as const])),
  );
  const all = new Map<string, readonly string[]>(flags);
  for (const [name, values] of theirs.flatMap((each) => Object.entries(each ?? {}))) {
    if (flags.has(name) && !CUMULATIVE.includes(name)) {
      throw new InputError([
        `extraArgs.${component}.${name}: the argument security or etcd sets this flag too. Keep one of the two.`,
      ]);
    }
    all.set(name, CUMULATIVE.includes(name) ? [[...(all.get(name) ?? []), ...values].join(",")] : values);
  }
  // kubeadm's own plugin would be lost, and with it the limits on what a node may do.
  const plugins = all.get("enable-admission-plugins")?.join(",").split(",");
  if (plugins) all.set("enable-admission-plugins", [[...new Set(["NodeRestriction", ...plugins])].join(",")]);
  return Object.fromEntries([...all].sort(([a], [b]) => (a < b ? -1 : 1)));
}

export const asArguments = (flags: Flags): string[] =>
  Object.entries(flags).flatMap(([name, values]) => values.map((value) => `--${name}=${value}`));

export const gateList = (gates: Readonly<Record<string, boolean>>): string | undefined =>
  Object.entries(gates)
    .map((gate) => gate.join("="))
    .sort()
    .join(",") || undefined;

const gateFields = ({ featureGates }: Pick<ClusterSpec, "featureGates">): Fields =>
  gateList(featureGates) ? { featureGates } : {};

function externalEtcd({ external }: ClusterSpec["etcd"], directory: string, addFile: AddFile): Fields | undefined {
  if (!external) return undefined;
  const { cert, key } = readKeyPair(external, "etcd.external", directory);
  const ca = readCertificates(external.ca, "etcd.external.ca", directory);
  return {
    endpoints: external.endpoints,
    caFile: addFile("etcd-ca", ca),
    certFile: addFile("etcd-cert", cert),
    keyFile: addFile("etcd-key", key),
  };
}

export const withUsersFlags = (spec: ClusterSpec, program: Program, own: GivenFlags): Flags =>
  combine(program, own, [
    spec.extraArgs[program],
    ...patchesOf(spec, "ClusterConfiguration").map(({ flags }) => flags[program]),
  ]);

/** Where the API server reads its files, and writes its audit log. */
type Folders = Readonly<Record<"componentFiles" | "auditLogs", string>>;

/** Without `secretsKey`, as in a preview, the files' paths do not tell of their content. */
export function componentsOf(
  spec: ClusterSpec,
  projectDirectory: string,
  secretsKey = "",
  folders: Folders = PATHS,
): Components {
  const { etcd, security, extraArgs, networking } = spec;
  const files: Record<string, string> = {};
  const addFile: AddFile = (name, content) => {
    // Anyone who sees the pod sees the path, and must not be able to guess a token from it.
    const path = `${folders.componentFiles}/${name}${secretsKey && `-${fingerprint([secretsKey, content])}`}`;
    files[path] = content;
    return path;
  };
  const gates = { "feature-gates": gateList(spec.featureGates) };
  const events = etcd.separateEvents ? `/events#https://127.0.0.1:${EVENTS_ETCD.ports[2379]}` : undefined;
  const flagsFor = (program: Program, own: GivenFlags): Flags => withUsersFlags(spec, program, own);
  const { config, flags } = splitProxyFlags(extraArgs.kubeProxy);
  const { kubeProxyMode: mode, network } = networking;
  // In this mode alone, NodePorts are by default on the node's primary address only.
  const onAllNetworks = network && mode === "nftables" && { nodePortAddresses: ["0.0.0.0/0", "::/0"] };
  const proxy = {
    config: patched(spec, "KubeProxyConfiguration", { mode, ...onAllNetworks, ...gateFields(spec), ...config }),
    flags,
  };
  return {
    flags: {
      etcd: flagsFor("etcd", { "quota-backend-bytes": etcd.quota }),
      apiServer: flagsFor("apiServer", {
        ...gates,
        ...securityFlags(security, secretsKey, projectDirectory, addFile, folders.auditLogs),
        "etcd-servers-overrides": events,
      }),
      controllerManager: flagsFor("controllerManager", gates),
      scheduler: flagsFor("scheduler", gates),
    },
    files,
    certSANs: spec.apiServer.certSANs,
    cluster: patched(spec, "ClusterConfiguration"),
    init: patched(spec, "InitConfiguration"),
    patches: spec.componentPatches.filter(({ target }) => target !== "kubeletconfiguration"),
    proxy: networking.kubeProxyMode === "none" ? undefined : proxy,
    etcdImage: etcd.image,
    externalEtcd: externalEtcd(etcd, projectDirectory, addFile),
    separateEvents: etcd.separateEvents,
    encryptSecrets: security.encryptSecrets,
  };
}

/** The flags in an `InitConfiguration` are for all control planes. */
export function kubeletSettingsOf(spec: Pick<ClusterSpec, (typeof KUBELET_KEYS)[number]>, role: Role): KubeletSettings {
  const ofRole = patchesOf(spec, role === "worker" ? "JoinConfiguration" : "InitConfiguration");
  return {
    fields: patched(spec, "KubeletConfiguration", gateFields(spec)),
    flags: combine("kubelet", {}, [spec.extraArgs.kubelet, ...ofRole.map(({ flags }) => flags.kubelet)]),
    patches: spec.componentPatches.filter(({ target }) => target === "kubeletconfiguration"),
    join: patched(spec, "JoinConfiguration"),
  };
}

/** kubeadm applies a target's patches in the order of their names, and so of `rank`. */
export const patchFile = (target: string, rank: string, type: string, patch: unknown): ArchiveEntry => ({
  path: `${PATHS.patches}/${target}${rank}+${type}.json`,
  content: toJson(patch),
  mode: 0o600,
});

/** The user's patches come last. */
export const patchFiles = (patches: readonly ComponentPatch[]): ArchiveEntry[] =>
  patches.map(({ target, type, patch }, index) => patchFile(target, `9${`${index}`.padStart(4, "0")}`, type, patch));

/** Ours make CoreDNS answer sooner. */
const dnsPatchFile = (version: string, rank: string, spec: object): ArchiveEntry[] =>
  canPatchDns(version) ? [patchFile("corednsdeployment", rank, "strategic", { spec })] : [];

/** Its readiness probe comes every ten seconds, but at once when a start-up probe has passed. */
export function dnsStartupProbePatch(version: string): ArchiveEntry[] {
  const startupProbe = { httpGet: { path: "/ready", port: 8181 }, periodSeconds: 1, failureThreshold: 600 };
  return dnsPatchFile(version, "0-probe", { template: { spec: { containers: [{ name: "coredns", startupProbe }] } } });
}

/** For a new cluster: pods that started before the Corefile has our lines would only be replaced. */
export const dnsZeroReplicasPatch = (version: string): ArchiveEntry[] =>
  dnsPatchFile(version, "1-held", { replicas: 0 });
