// A restored etcd has the Nodes of the time of its snapshot. This moves their volumes and pods to the present ones.
import { affinityTo, HELD_BY, PERSISTENT_VOLUMES, PROVISIONED_BY, PROVISIONER } from "../../../agent/contract.js";
import { markInventoriesRestored } from "../../addons/live/inventory.js";
import type { Manifest } from "../../addons/manifest.js";
import { inParallel } from "../../base/parallel.js";
import { waitFor } from "../../base/waiting.js";
import { CLUSTER_LABEL, nodePath } from "../../kubernetes/nodes.js";
import type { Context } from "../steps/context.js";

/** A volume's node cannot be edited, so the object is made again. Its claim binds to it by name. */
async function moveVolume(context: Context, volume: Manifest, node: string): Promise<void> {
  const { api, signal } = context;
  const { name, labels, annotations } = volume.metadata;
  const path = `${PERSISTENT_VOLUMES}/${name}`;
  await waitFor(`the volume ${name} to be deleted`, context, async (limited) => {
    await api.remove(path, limited);
    if (!(await api.find(path, limited))) return undefined;
    await api.merge(path, { metadata: { finalizers: null } }, limited);
    return "it is still there";
  });
  const spec = { ...(volume.spec as object), nodeAffinity: affinityTo(node) };
  await api.send("POST", PERSISTENT_VOLUMES, {
    signal,
    body: { metadata: { name, labels, annotations: { ...annotations, [HELD_BY]: node } }, spec },
  });
}

/** `targetOf` gives the node that has the volumes of another now. No node stands for the shared volumes. */
export async function adopt(
  context: Context,
  hosts: string[],
  targetOf: (node?: string) => string | undefined,
): Promise<void> {
  const { api, signal, cluster } = context;
  for (const volume of await api.list<Manifest>(PERSISTENT_VOLUMES, signal)) {
    const { [PROVISIONED_BY]: provisioner, [HELD_BY]: node } = volume.metadata.annotations ?? {};
    const target = targetOf(node);
    if (provisioner === PROVISIONER && target && target !== node) await moveVolume(context, volume, target);
  }

  await markInventoriesRestored({ client: api, signal });

  const isOurs = ({ metadata }: Manifest): boolean =>
    hosts.includes(metadata.name) && metadata.labels?.[CLUSTER_LABEL] === cluster.identity.clusterId;
  for (const { metadata } of (await api.list<Manifest>("/api/v1/nodes", signal)).filter((node) => !isOurs(node))) {
    await api.remove(nodePath(metadata.name), signal);
    const pods = await api.list<Manifest>(`/api/v1/pods?fieldSelector=spec.nodeName%3D${metadata.name}`, signal);
    await inParallel(pods, ({ metadata: pod }) =>
      api.remove(`/api/v1/namespaces/${pod.namespace}/pods/${pod.name}?gracePeriodSeconds=0`, signal),
    );
  }
}
