// Each node's volume, whose labels say all about the node, and the one volume that a cluster's nodes share.
import type Docker from "dockerode";
import { PermanentError } from "../../base/errors.js";
import { needsContainerd2 } from "../../node/runtimes/containerd.js";
import { FIRST_NODE_SLOT, type Identity } from "../../spec/identity.js";
import { MAX_NODES } from "../../spec/node.js";
import type { HostRequest } from "../driver.js";
import type { ImageSpec } from "./node-image.js";
import { clusterLabels, LABELS, type Labels, type Owned } from "./owned.js";

const SHARED = { [LABELS.role]: "shared" };

export const hasPackagedContainerd = (labels: Labels): boolean =>
  !labels[LABELS.containerd] && !needsContainerd2(labels[LABELS.version] ?? "");

/** It comes with a cluster's first node, so either all nodes have it or none does. */
export const sharedVolume = async (owned: Owned): Promise<Docker.VolumeInspectInfo | undefined> =>
  (await owned.volumes(SHARED))[0];

/** The caller holds a lock, since this chooses the node's address. */
export async function createNodeVolume(
  owned: Owned,
  identity: Identity,
  { name, role, owner }: HostRequest,
  image: ImageSpec,
): Promise<void> {
  const all = (await owned.nodeVolumes()).map(({ Labels }) => Labels);
  const same = all.find((labels) => labels[LABELS.host] === name);
  if (same?.[LABELS.owner] === owner) return;
  if (same) throw new PermanentError(`name: another resource has a node called ${name}. Choose another name.`);
  if (all.length >= MAX_NODES)
    throw new PermanentError(`A cluster holds ${MAX_NODES} nodes at most. Remove one first.`);

  // Creating a volume adopts any of the same name, so the name holds the cluster's id.
  const create = (prefix: string, labels: Labels): Promise<unknown> =>
    owned.engine.api.createVolume({
      Name: `${prefix}-${identity.clusterId}`,
      Labels: { ...clusterLabels(identity), ...labels },
    });
  // No node's name has an underscore.
  if (all.length === 0) await create(`${identity.name}_shared`, SHARED);
  let slot = FIRST_NODE_SLOT;
  while (all.some((labels) => labels[LABELS.slot] === `${slot}`)) slot++;
  await create(name, {
    ...{ [LABELS.host]: name, [LABELS.role]: role, [LABELS.owner]: owner, [LABELS.slot]: `${slot}` },
    [LABELS.version]: image.version,
    ...(!image.hasPackagedContainerd && { [LABELS.containerd]: "release" }),
  });
}

/** The shared volume goes with the last node. */
export async function removeHost(owned: Owned, name: string): Promise<void> {
  await owned.removeHosts({ [LABELS.host]: name });
  if ((await owned.nodeVolumes()).length === 0) await owned.removeHosts(SHARED);
}
