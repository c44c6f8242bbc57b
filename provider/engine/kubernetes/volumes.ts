import { PERSISTENT_VOLUMES, PROVISIONED_BY, PROVISIONER } from "../../agent/contract.js";
import type { KubernetesClient, ObjectMeta } from "./client.js";

interface Term {
  readonly matchExpressions?: readonly { key: string; operator: string; values?: string[] }[];
  readonly matchFields?: Term["matchExpressions"];
}

interface Volume {
  readonly metadata: ObjectMeta;
  readonly spec: {
    readonly claimRef?: { namespace: string; name: string };
    readonly nodeAffinity?: { required?: { nodeSelectorTerms: Term[] } };
    readonly persistentVolumeReclaimPolicy?: string;
    readonly hostPath?: { path: string };
    readonly local?: { path: string };
  };
  readonly status?: { readonly phase?: string };
}

/** A volume that holds data. There is one for each node that it names. */
export interface VolumeData {
  /** `namespace/name`, or the volume's own name when it has outlived its claim. */
  readonly claim: string;
  readonly isRetained?: boolean;
  readonly node?: string;
  /** Set when the data is in a node's file system. With no `node`, that may be any. */
  readonly path?: string;
}

const NAMES_A_NODE = /(^|\/)(hostname|node)$|^metadata\.name$/;

export const describeData = ({ claim, isRetained }: VolumeData): string =>
  `the data of the ${isRetained ? "retained volume" : "claim"} ${claim}`;

function holdsData({ metadata, spec, status }: Volume): boolean {
  if (status?.phase === "Released" && spec.persistentVolumeReclaimPolicy === "Delete") return false;
  // Ours are made for a claim, so one that has none is a retained one that is available again.
  return spec.claimRef !== undefined || metadata.annotations?.[PROVISIONED_BY] === PROVISIONER;
}

function dataIn({ metadata, spec, status }: Volume): VolumeData[] {
  const { claimRef, nodeAffinity, hostPath, local } = spec;
  const isRetained = !claimRef || ["Released", "Failed"].includes(status?.phase ?? "");
  const claim = isRetained ? metadata.name : `${claimRef.namespace}/${claimRef.name}`;
  const data = { claim, isRetained, path: (hostPath ?? local)?.path };
  const nodes = (nodeAffinity?.required?.nodeSelectorTerms ?? [])
    .flatMap(({ matchExpressions = [], matchFields = [] }) => [...matchExpressions, ...matchFields])
    .flatMap(({ key, operator, values = [] }) => (operator === "In" && NAMES_A_NODE.test(key) ? values : []));
  if (nodes.length > 0) return nodes.map((node) => ({ ...data, node }));
  // One of ours that names no node is shared, and outlives each of them.
  return [metadata.annotations?.[PROVISIONED_BY] === PROVISIONER ? { claim, isRetained } : data];
}

export async function volumeData(api: KubernetesClient, signal: AbortSignal): Promise<VolumeData[]> {
  return (await api.list<Volume>(PERSISTENT_VOLUMES, signal)).filter(holdsData).flatMap(dataIn);
}
