// The addons that run no pod: the node agents serve two, and a container beside the nodes the third.
import { PROVISIONER } from "../../../agent/contract.js";
import { toYaml } from "../../base/yaml.js";
import type { CatalogName, ClusterAddonName } from "../../spec/addon-set.js";
import { loadBalancerValues, registryHosts, registryValues, storageValues } from "../../spec/own-addons.js";
import { type CatalogEntry, catalogEntry } from "./entry.js";
import { allow, FOLLOW, forAgents } from "./rbac.js";

const storage = catalogEntry({
  about: "Volumes as folders of the nodes.",
  values: storageValues,
  objects: ({ defaultClass, reclaimPolicy }) => [
    ...forAgents("storage", [
      allow(FOLLOW, "", ["persistentvolumeclaims"]),
      allow(["patch"], "", ["persistentvolumeclaims/status"]),
      allow([...FOLLOW, "create", "patch", "delete"], "", ["persistentvolumes"]),
      allow(FOLLOW, "storage.k8s.io", ["storageclasses"]),
      allow(["create"], "", ["events"]),
    ]),
    {
      apiVersion: "storage.k8s.io/v1",
      kind: "StorageClass",
      metadata: { name: "standard", annotations: { "storageclass.kubernetes.io/is-default-class": `${defaultClass}` } },
      provisioner: PROVISIONER,
      reclaimPolicy,
      allowVolumeExpansion: true,
      volumeBindingMode: "WaitForFirstConsumer",
    },
  ],
});

const loadBalancer = catalogEntry({
  about: "Addresses for LoadBalancer Services.",
  values: loadBalancerValues,
  objects: () =>
    forAgents("load-balancer", [
      allow(FOLLOW, "", ["services"]),
      allow(["patch"], "", ["services/status"]),
      allow(FOLLOW, "discovery.k8s.io", ["endpointslices"]),
    ]),
});

const registry = catalogEntry({
  about: "An image registry on localhost.",
  values: registryValues,
  objects({ port }) {
    const { host, hostFromCluster } = registryHosts(port);
    const hosting = { host, hostFromContainerRuntime: host, hostFromClusterNetwork: hostFromCluster };
    const metadata = { name: "local-registry-hosting", namespace: "kube-public" };
    return [{ apiVersion: "v1", kind: "ConfigMap", metadata, data: { "localRegistryHosting.v1": toYaml(hosting) } }];
  },
});

export const OWN_ADDONS: Record<Exclude<ClusterAddonName, CatalogName>, CatalogEntry> = {
  "load-balancer": loadBalancer,
  registry,
  storage,
};
