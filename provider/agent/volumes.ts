// Provisions the claims of our storage classes as folders: on the node that the scheduler chose, or shared by all.
import { chmod, mkdir, rm } from "node:fs/promises";
import { basename, join } from "node:path";
import { type Call, send } from "./api.js";
import {
  affinityTo,
  type Credentials,
  HELD_BY,
  PERSISTENT_VOLUMES,
  PROVISIONED_BY,
  PROVISIONER,
  SHARED,
} from "./contract.js";
import { expansionOf, type SizedClaim, type SizedVolume } from "./expansion.js";
import { type Named, type NodeObject, readyNodes } from "./objects.js";
import { ADDON_RETRY_MS, Watched, whenever } from "./watch.js";

interface Claim extends SizedClaim {
  spec: SizedClaim["spec"] & {
    accessModes: string[];
    storageClassName?: string;
    volumeName?: string;
    volumeMode?: string;
    selector?: object;
    dataSourceRef?: object;
  };
}

interface Volume extends SizedVolume {
  spec: SizedVolume["spec"] & { persistentVolumeReclaimPolicy: string; local?: { path: string } };
  status?: { phase?: string };
}

interface StorageClass extends Named {
  provisioner: string;
  reclaimPolicy: string;
  volumeBindingMode: string;
}

export interface Provisioner {
  readonly credentials: Credentials;
  readonly nodeName: string;
  readonly nodes: Watched<NodeObject>;
  readonly directory: string;
  /** Whether all nodes have the same `SHARED` folder in it. */
  readonly canShare: boolean;
}

const SELECTED_NODE = "volume.kubernetes.io/selected-node";
const OFFERED_TO = "volume.kubernetes.io/storage-provisioner";

function unsupportedFieldOf({ spec }: Claim): string | undefined {
  if (spec.volumeMode === "Block") return "volumeMode: Block";
  return spec.selector ? "a selector" : spec.dataSourceRef && "a dataSource";
}

const referenceTo = ({ metadata: { name, namespace, uid } }: Claim): object => ({
  ...{ apiVersion: "v1", kind: "PersistentVolumeClaim" },
  ...{ name, namespace, uid },
});

function failureEvent(claim: Claim, unsupported: string): Call {
  const body = {
    metadata: { name: `unsupported.${claim.metadata.uid}` },
    involvedObject: referenceTo(claim),
    type: "Warning",
    reason: "ProvisioningFailed",
    message: `Local volumes are folders, and cannot serve a claim with ${unsupported}. Remove it from the claim.`,
    source: { component: PROVISIONER },
  };
  return { method: "POST", path: `/api/v1/namespaces/${claim.metadata.namespace}/events`, body, tolerated: [403, 409] };
}

/** A shared one has no `node`. */
function volumeFor(claim: Claim, storageClass: StorageClass, path: string, node: string | undefined): Call {
  const body = {
    metadata: { name: basename(path), annotations: { [PROVISIONED_BY]: PROVISIONER, [HELD_BY]: node } },
    spec: {
      accessModes: claim.spec.accessModes,
      capacity: { storage: claim.spec.resources.requests.storage },
      claimRef: referenceTo(claim),
      storageClassName: storageClass.metadata.name,
      persistentVolumeReclaimPolicy: storageClass.reclaimPolicy,
      local: { path },
      nodeAffinity: affinityTo(node),
    },
  };
  return { method: "POST", path: PERSISTENT_VOLUMES, body, tolerated: [409] };
}

/** Any user of a pod may write to a new one. */
async function makeFolder(path: string): Promise<void> {
  if (await mkdir(path, { recursive: true })) await chmod(path, 0o777);
}

export async function provision(provisioner: Provisioner, signal: AbortSignal): Promise<void> {
  const { credentials, nodeName, nodes, directory, canShare } = provisioner;
  const claims = new Watched<Claim>(credentials, "/api/v1/persistentvolumeclaims", signal, ADDON_RETRY_MS);
  const volumes = new Watched<Volume>(credentials, PERSISTENT_VOLUMES, signal, ADDON_RETRY_MS);
  const classes = new Watched<StorageClass>(
    credentials,
    "/apis/storage.k8s.io/v1/storageclasses",
    signal,
    ADDON_RETRY_MS,
  );
  const leader = (): string | undefined => readyNodes(nodes.all)[0]?.metadata.name;
  const refused = new Set<string>();
  const folderOf = (name: string, isShared: boolean): string => join(directory, isShared ? SHARED : "", name);

  async function serve(claim: Claim): Promise<void> {
    const { annotations = {}, deletionTimestamp, uid } = claim.metadata;
    const storageClass = classes.all.find(({ metadata }) => metadata.name === claim.spec.storageClassName);
    if (claim.spec.volumeName || deletionTimestamp || annotations[OFFERED_TO] !== PROVISIONER || !storageClass) return;
    const node = storageClass.volumeBindingMode === "Immediate" ? leader() : annotations[SELECTED_NODE];
    const [name, unsupported] = [`pvc-${uid}`, unsupportedFieldOf(claim)];
    if (node !== nodeName || refused.has(name) || volumes.all.some(({ metadata }) => metadata.name === name)) return;
    const isShared = canShare && claim.spec.accessModes.some((mode) => mode.endsWith("Many"));
    const path = folderOf(name, isShared);
    if (!unsupported) await makeFolder(path);
    await send(
      credentials,
      unsupported
        ? failureEvent(claim, unsupported)
        : volumeFor(claim, storageClass, path, isShared ? undefined : node),
      signal,
    );
    if (unsupported) refused.add(name);
  }

  async function keep({ metadata: { name, uid, annotations = {} }, spec, status }: Volume): Promise<void> {
    if (annotations[PROVISIONED_BY] !== PROVISIONER) return;
    // The folder is named after the volume, so no edit of the object can point it elsewhere.
    const folder = folderOf(name, spec.local?.path === folderOf(name, true));
    const isHere = (annotations[HELD_BY] ?? leader()) === nodeName;
    const isFreed = status?.phase === "Released" && spec.persistentVolumeReclaimPolicy === "Delete";
    // A node that was recreated has lost the data. An empty folder lets the pod start all the same.
    if (!isFreed) return isHere ? makeFolder(folder) : undefined;
    const isOrphan = !nodes.all.some(({ metadata }) => metadata.name === annotations[HELD_BY]);
    if (!isHere && !(isOrphan && leader() === nodeName)) return;
    await rm(folder, { recursive: true, force: true });
    const removal = { method: "DELETE", path: `${PERSISTENT_VOLUMES}/${name}`, body: { preconditions: { uid } } };
    await send(credentials, { ...removal, tolerated: [404, 409] }, signal);
  }

  async function expand(claim: Claim): Promise<void> {
    const volume = volumes.all.find(({ metadata }) => metadata.name === claim.spec.volumeName);
    const call = volume?.metadata.annotations?.[PROVISIONED_BY] === PROVISIONER && expansionOf(claim, volume);
    if (call) await send(credentials, call, signal);
  }

  await whenever([nodes, claims, volumes, classes], signal, async () => {
    // One that fails must not hold up the others.
    const expansions = leader() === nodeName ? claims.all.map(expand) : [];
    const outcomes = await Promise.allSettled([...claims.all.map(serve), ...volumes.all.map(keep), ...expansions]);
    for (const outcome of outcomes) if (outcome.status === "rejected") throw outcome.reason;
  });
}
