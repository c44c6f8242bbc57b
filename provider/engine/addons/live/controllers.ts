// The fields that a controller is meant to fill, though a manifest gives them a value.
import { CRD, type Manifest, typeOf } from "../manifest.js";
import type { ManagedField } from "./managed-fields.js";

/** The field managers of the programs that people edit with. A browser's is `Mozilla`. */
const PEOPLE = /^(kubectl|(oc|k9s|helm|curl|headlamp|dashboard|Mozilla|node-fetch|before-first-apply)$)/i;
const KUBERNETES = /^(kube-(controller-manager|scheduler|apiserver)|kubelet|clusterrole-aggregation-controller|k3s)$/;

/** In any kind: injected authorities, what autoscalers and queues set, and the status of a kind with no subresource. */
const OF_ANY_KIND = /(^|\.)caBundle$|^spec\.(replicas|suspend)$|^status(\.|$)/;
const OF_WEBHOOKS = /^webhooks\.(clientConfig|rules|namespaceSelector|objectSelector|failurePolicy)/;
const BY_TYPE: Record<string, RegExp> = {
  "MutatingWebhookConfiguration.admissionregistration.k8s.io": OF_WEBHOOKS,
  "ValidatingWebhookConfiguration.admissionregistration.k8s.io": OF_WEBHOOKS,
  [CRD]: /^spec\.conversion/,
  "Lease.coordination.k8s.io": /^spec/,
  "EndpointSlice.discovery.k8s.io": /^(endpoints|ports)/,
  Endpoints: /^subsets/,
  PersistentVolume: /^spec\.(claimRef|capacity)/,
  PersistentVolumeClaim: /^spec\.resources/,
  Secret: /^data\.(tls\.crt|tls\.key|ca\.crt)$/,
  ServiceAccount: /^(secrets|imagePullSecrets)/,
};

/** `Cg==` is a line break in base64, for a field that must not be empty. */
const isPlaceholder = (value: unknown): boolean =>
  typeof value === "object" ? Object.keys(value ?? {}).length === 0 : value === "" || value === "Cg==";

export function isFilledByController(object: Manifest, { path, others }: ManagedField, declared: unknown): boolean {
  if (others.length === 0 || others.some((manager) => PEOPLE.test(manager))) return false;
  if (isPlaceholder(declared) || others.every((manager) => KUBERNETES.test(manager))) return true;
  return [OF_ANY_KIND, BY_TYPE[typeOf(object)]].some((fields) => fields?.test(path.join(".")));
}
