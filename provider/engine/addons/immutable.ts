// The fields that the API server lets nobody change.
import { isDeepStrictEqual } from "node:util";
import { containsUnknown } from "../base/unknown.js";
import { CRD, field, listAt, type Manifest, typeOf } from "./manifest.js";

const under = (parent: string, names: string): string[] => names.split(" ").map((name) => `${parent}.${name}`);

const IMMUTABLE: Record<string, string[]> = {
  ConfigMap: ["data", "binaryData", "immutable"],
  Secret: ["type", "data", "immutable"],
  Service: under("spec", "clusterIP clusterIPs loadBalancerClass"),
  Pod: ["spec"],
  PersistentVolume: under("spec", "hostPath local nfs csi iscsi volumeMode"),
  PersistentVolumeClaim: under("spec", "accessModes storageClassName volumeMode selector dataSource dataSourceRef"),
  ResourceQuota: ["spec.scopes"],
  [CRD]: ["spec.scope", "spec.names.kind"],
  "Deployment.apps": ["spec.selector"],
  "ReplicaSet.apps": ["spec.selector"],
  "DaemonSet.apps": ["spec.selector"],
  "StatefulSet.apps": under("spec", "selector serviceName volumeClaimTemplates podManagementPolicy"),
  "Job.batch": under("spec", "template selector completions completionMode podFailurePolicy successPolicy"),
  "RoleBinding.rbac.authorization.k8s.io": ["roleRef"],
  "ClusterRoleBinding.rbac.authorization.k8s.io": ["roleRef"],
  "StorageClass.storage.k8s.io": ["provisioner", "parameters", "reclaimPolicy", "volumeBindingMode"],
  "CSIDriver.storage.k8s.io": under("spec", "attachRequired volumeLifecycleModes"),
  "PriorityClass.scheduling.k8s.io": ["value", "preemptionPolicy"],
  "IngressClass.networking.k8s.io": ["spec.controller"],
  "RuntimeClass.node.k8s.io": ["handler"],
  "EndpointSlice.discovery.k8s.io": ["addressType"],
};

/** Writing one of these out, or leaving it out, changes nothing. */
const DEFAULTS: Record<string, unknown> = {
  type: "Opaque",
  reclaimPolicy: "Delete",
  volumeBindingMode: "Immediate",
  preemptionPolicy: "PreemptLowerPriority",
  "spec.volumeMode": "Filesystem",
  "spec.podManagementPolicy": "OrderedReady",
  "spec.completionMode": "NonIndexed",
  "spec.completions": 1,
};

const HOLDS_DATA = ["PersistentVolumeClaim", "PersistentVolume", "Namespace", CRD];

export const deletesItsClaims = (object: Manifest): boolean =>
  field(object, "spec.persistentVolumeClaimRetentionPolicy.whenDeleted") === "Delete";

/** Whether deleting the object would lose data, so that it is never replaced. */
export const holdsData = (object: Manifest): boolean => HOLDS_DATA.includes(typeOf(object)) || deletesItsClaims(object);

/** The part of a field that is fixed. */
function fixedPart(object: Manifest, path: string): unknown {
  if (path === "roleRef") return [field(object, "roleRef.kind"), field(object, "roleRef.name")];
  if (path !== "spec") return field(object, path) ?? DEFAULTS[path];
  const withoutImages = (list: string): object[] => listAt(object, list).map((item) => ({ ...item, image: "" }));
  const mutable = { tolerations: [], activeDeadlineSeconds: 0, schedulingGates: [] };
  const lists = { containers: withoutImages("spec.containers"), initContainers: withoutImages("spec.initContainers") };
  return { ...(object.spec as object), ...mutable, ...lists };
}

/** The fields that cannot go from `before` to `after` in place. */
export function immutableChanges(before: Manifest, after: Manifest): string[] {
  return (IMMUTABLE[typeOf(after)] ?? []).filter((path) => {
    if (/^(data|binaryData|immutable)$/.test(path) && before.immutable !== true) return false;
    const [old, desired] = [fixedPart(before, path), fixedPart(after, path)];
    return !containsUnknown(desired) && !isDeepStrictEqual(old, desired);
  });
}

/** Whether the `fields` that the server named in a refusal include one that is known to be immutable. */
export function blamesImmutable(object: Manifest, fields: readonly string[]): boolean {
  const paths = IMMUTABLE[typeOf(object)] ?? [];
  return fields.some((name) => name !== "" && paths.some((path) => path.startsWith(name) || name.startsWith(path)));
}

export const dataRefusal = (key: string, what: string): string =>
  `${key}: ${what} cannot be changed, and replacing the object would lose its data. ` +
  "Undo the edit, or give the object a new name and move the data, or delete the object yourself.";
