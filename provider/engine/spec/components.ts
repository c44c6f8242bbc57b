// The arguments that configure Kubernetes' own programs.
import { z } from "zod";
import { asDocument, type Fields } from "./documents.js";
import { imageReference } from "./images.js";
import { scalarText, size } from "./node-values.js";
import { property, section, switchable } from "./properties.js";
import { flag, oneOf, setOf, text, textOrPath } from "./scalars.js";
import { isRecord, valueAt } from "./unknown.js";

/** Without their dashes. A flag that is repeated has several values. */
export type Flags = Readonly<Record<string, readonly string[]>>;

const change = "rolling";

/** The cluster's own workings depend on these. */
const SET_FOR_YOU: Record<string, RegExp> = {
  apiServer:
    /^(advertise-address|secure-port|etcd-(servers|cafile|certfile|keyfile)|client-ca-file|service-cluster-ip-range|encryption-provider-config)$/,
  controllerManager: /^(leader-elect|secure-port|cluster-cidr|service-cluster-ip-range|kubeconfig)$/,
  scheduler: /^(leader-elect|secure-port|kubeconfig)$/,
  etcd: /^(name|data-dir|(initial-|listen-(client|peer)-|advertise-).*|(peer-)?(cert-file|key-file|trusted-ca-file))$/,
  kubelet: /^(config|(bootstrap-)?kubeconfig|node-ip|hostname-override|root-dir)$/,
  kubeProxy: /^(config|kubeconfig|hostname-override|cluster-cidr|proxy-mode)$/,
};

/** kubeadm has had two forms: a map, and a list of `{ name, value }`. Lines such as `--v=2` are read too. */
function asMap(value: unknown): unknown {
  if (!Array.isArray(value)) return value;
  const map: Record<string, unknown[]> = Object.create(null);
  for (const item of value) {
    const [name = "", ...rest] = isRecord(item) ? [String(item.name), item.value] : String(item).split(/=(.*)/s, 2);
    map[String(name)] = [...(map[String(name)] ?? []), rest[0] ?? "true"];
  }
  return { ...map };
}

export function flagsOf(component: keyof typeof SET_FOR_YOU): z.ZodType<Flags> {
  const name = z
    .string()
    .transform((key) => key.trim().replace(/^--?/, ""))
    .pipe(z.string().regex(/^[a-z][-a-z0-9_]*$/, 'must be the name of a flag, such as "v" or "max-requests-inflight".'))
    .refine((key) => !SET_FOR_YOU[component]?.test(key), "is set for you. Remove it.");
  const line = scalarText.refine((value) => !/[\n\r\0]/.test(value), "must be one line of text.");
  const values = z.union(
    [line.transform((one) => [one]), z.array(line).min(1)],
    "must be one line of text, or a list of them.",
  );
  return z.preprocess(asMap, z.record(name, values, "must map flags to values."));
}

const flagsFor = (component: string, program: string): z.ZodType<Flags> =>
  property(flagsOf(component).default({}), { about: `Flags of ${program}, such as \`{ v: 2 }\`.`, change });

export const extraArgsSchema = section({
  apiServer: flagsFor("apiServer", "kube-apiserver"),
  controllerManager: flagsFor("controllerManager", "kube-controller-manager"),
  scheduler: flagsFor("scheduler", "kube-scheduler"),
  etcd: flagsFor("etcd", "etcd"),
  kubelet: flagsFor("kubelet", "every kubelet"),
  kubeProxy: flagsFor("kubeProxy", "kube-proxy"),
});

export const featureGates: z.ZodType<Record<string, boolean>> = z.record(
  z.string().regex(/^[A-Z][A-Za-z0-9]*$/, 'must be the name of a gate, such as "InPlacePodVerticalScaling".'),
  flag,
  "must map feature gates to true or false.",
);

const KINDS = [
  "ClusterConfiguration",
  "InitConfiguration",
  "JoinConfiguration",
  "KubeletConfiguration",
  "KubeProxyConfiguration",
] as const;
export type ConfigKind = (typeof KINDS)[number];

const REGISTRATION = [
  "nodeRegistration.name",
  "nodeRegistration.criSocket",
  "nodeRegistration.taints",
  "patches",
  "skipPhases",
];
/** Each has an argument of its own, or is fixed for the cluster's life. */
const FIXED: Record<ConfigKind, string[]> = {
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
  JoinConfiguration: [...REGISTRATION, "discovery", "controlPlane"],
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

export interface ConfigPatch {
  readonly kind: ConfigKind;
  readonly fields: Fields;
  /** Taken out of `fields`, so that one patch serves every version of kubeadm. */
  readonly flags: Partial<Record<keyof typeof FLAG_PATHS, Flags>>;
}

const configPatch: z.ZodType<ConfigPatch> = z
  .preprocess(asDocument, z.looseObject({ kind: oneOf(KINDS) }, "must be YAML, or an object, with a kind."))
  .transform(({ kind, apiVersion: _, metadata: __, ...given }, context) => {
    const [fields, flags]: [Fields, ConfigPatch["flags"]] = [structuredClone(given), {}];
    for (const path of FIXED[kind].filter((each) => valueAt(fields, each.split(".")) !== undefined)) {
      context.addIssue(`${path} is set for you, or by an argument of its own. Remove it.`);
    }
    for (const [component, path] of Object.entries(FLAG_PATHS)) {
      if (valueAt(fields, path) === undefined) continue;
      const { data, error } = flagsOf(component).safeParse(valueAt(fields, path));
      for (const issue of error?.issues ?? []) context.addIssue({ ...issue, path: [...path, ...issue.path] } as never);
      Object.assign(flags, { [component]: data });
      Reflect.deleteProperty(valueAt(fields, path.slice(0, -1)) as Fields, String(path.at(-1)));
    }
    return { kind, fields, flags };
  });

export const kubeadmConfigPatches: z.ZodType<ConfigPatch[]> = z.array(configPatch, "must be a list of patches.");

const componentPatch = section({
  target: oneOf([
    "kube-apiserver",
    "kube-controller-manager",
    "kube-scheduler",
    "etcd",
    "kubeletconfiguration",
    "corednsdeployment",
  ]),
  type: oneOf(["strategic", "merge", "json"]).default("strategic"),
  patch: z.preprocess(
    asDocument,
    z.custom<object>((value) => isRecord(value) || Array.isArray(value), "must be YAML, or an object."),
  ),
}).refine(
  ({ type, patch }) => Array.isArray(patch) === (type === "json"),
  'a patch is a list of operations when its type is "json", and otherwise an object.',
);

export type ComponentPatch = z.output<typeof componentPatch>;

export const componentPatches: z.ZodType<ComponentPatch[]> = z.array(
  componentPatch,
  "must be a list of { target, patch }.",
);

const externalEtcd = section({
  endpoints: setOf(text.regex(/^https:\/\/[^\s/@,]+\/?$/, 'must be like "https://etcd.example.com:2379".')).refine(
    (all) => all.length > 0,
    "must name at least one.",
  ),
  ca: textOrPath,
  cert: textOrPath,
  key: textOrPath,
});

export const etcdSchema = section({
  quota: property(size(16).optional(), {
    about: 'The most that the database may hold, such as `"8Gi"`.',
    default: "2 GiB",
    change,
  }),
  image: property(imageReference.regex(/:[\w.-]+(@.*)?$/, "must have a tag.").optional(), {
    about: "Another etcd image. Upgrades leave it alone.",
    default: "kubeadm's",
    change,
  }),
  separateEvents: property(flag.default(false), {
    about: "Keeps Events in an etcd of their own. For one control plane only.",
    change,
  }),
  external: property(switchable(externalEtcd), {
    about: "`{ endpoints, ca, cert, key }` of an etcd that you run. New credentials do not replace the cluster.",
    change: "replaces",
  }),
});

export const upgradeSchema = section({
  force: property(flag.default(false), {
    about: "Upgrades without checking health and feature gates first.",
    change: "no effect alone",
  }),
  allowPrerelease: property(flag.default(false), {
    about: "Allows a version such as `1.35.0-rc.1`.",
    change: "no effect alone",
  }),
  etcd: property(flag.default(true), { about: "Upgrades etcd with Kubernetes.", change: "no effect alone" }),
});
