// What a preview knows of Kubernetes' own API, since there may be no cluster to ask yet.
import semver from "semver";
import { groupOf } from "./manifest.js";

/** The stable kinds of each API version. `!` marks one with no namespace, and `@` the release that added it. */
const API: Record<string, string> = {
  v1: `ComponentStatus! ConfigMap Endpoints Event LimitRange Namespace! Node! PersistentVolume! PersistentVolumeClaim
    Pod PodTemplate ReplicationController ResourceQuota Secret Service ServiceAccount`,
  "admissionregistration.k8s.io/v1": `MutatingWebhookConfiguration! ValidatingWebhookConfiguration!
    ValidatingAdmissionPolicy!@1.30 ValidatingAdmissionPolicyBinding!@1.30
    MutatingAdmissionPolicy!@1.36 MutatingAdmissionPolicyBinding!@1.36`,
  "apiextensions.k8s.io/v1": "CustomResourceDefinition!",
  "apiregistration.k8s.io/v1": "APIService!",
  "apps/v1": "ControllerRevision DaemonSet Deployment ReplicaSet StatefulSet",
  "autoscaling/v1": "HorizontalPodAutoscaler",
  "autoscaling/v2": "HorizontalPodAutoscaler",
  "batch/v1": "CronJob Job",
  "certificates.k8s.io/v1": "CertificateSigningRequest!",
  "coordination.k8s.io/v1": "Lease",
  "discovery.k8s.io/v1": "EndpointSlice",
  "events.k8s.io/v1": "Event",
  "flowcontrol.apiserver.k8s.io/v1": "FlowSchema! PriorityLevelConfiguration!",
  "networking.k8s.io/v1": "Ingress IngressClass! NetworkPolicy IPAddress!@1.33 ServiceCIDR!@1.33",
  "node.k8s.io/v1": "RuntimeClass!",
  "policy/v1": "PodDisruptionBudget",
  "rbac.authorization.k8s.io/v1": "ClusterRole! ClusterRoleBinding! Role RoleBinding",
  "resource.k8s.io/v1": "DeviceClass!@1.34 ResourceClaim@1.34 ResourceClaimTemplate@1.34 ResourceSlice!@1.34",
  "scheduling.k8s.io/v1": "PriorityClass!",
  "storage.k8s.io/v1": `CSIDriver! CSINode! CSIStorageCapacity StorageClass! VolumeAttachment!
    VolumeAttributesClass!@1.34`,
};

const KINDS = Object.entries(API).flatMap(([apiVersion, kinds]) =>
  kinds.split(/\s+/).map((entry) => {
    const [name = "", since = "1.0"] = entry.split("@");
    return { apiVersion, kind: name.replace("!", ""), namespaced: !name.endsWith("!"), since };
  }),
);
const SCOPES = new Map(KINDS.map(({ apiVersion, kind, namespaced }) => [`${groupOf(apiVersion)}/${kind}`, namespaced]));
const GROUPS = new Set([...Object.keys(API).map(groupOf), "extensions"]);

export const isBuiltIn = (apiVersion: string): boolean => GROUPS.has(groupOf(apiVersion));

/** Whether objects of a built-in kind have a namespace. Nothing for any other kind. */
export const isNamespaced = (apiVersion: string, kind: string): boolean | undefined =>
  SCOPES.get(`${groupOf(apiVersion)}/${kind}`);

/** What a release serves, as charts ask for it: `apps/v1` and `apps/v1/Deployment`. */
export function servedApis(kubernetesVersion: string): string[] {
  const release = semver.coerce(kubernetesVersion) ?? "0.0.0";
  const served = KINDS.filter(({ since }) => semver.gte(release, `${since}.0`));
  return [...new Set(served.flatMap(({ apiVersion, kind }) => [apiVersion, `${apiVersion}/${kind}`]))];
}
