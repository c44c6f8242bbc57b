import { PERSISTENT_VOLUMES } from "../../agent/contract.js";
import type { KubernetesClient } from "./client.js";

interface Term {
  readonly matchExpressions?: readonly { key: string; operator: string; values?: string[] }[];
  readonly matchFields?: Term["matchExpressions"];
}

interface Volume {
  readonly spec: {
    readonly claimRef?: { namespace: string; name: string };
    readonly nodeAffinity?: { required?: { nodeSelectorTerms: Term[] } };
  };
  readonly status?: { readonly phase?: string };
}

/** A claim whose data is on one node. */
export interface LocalClaim {
  readonly node: string;
  readonly claim: string;
}

const NAMES_A_NODE = /(^|\/)(hostname|node)$|^metadata\.name$/;

export async function localClaims(api: KubernetesClient, signal: AbortSignal): Promise<LocalClaim[]> {
  const volumes = await api.list<Volume>(PERSISTENT_VOLUMES, signal);
  return volumes
    .filter(({ status }) => status?.phase === "Bound")
    .flatMap(({ spec: { claimRef, nodeAffinity } }) =>
      (nodeAffinity?.required?.nodeSelectorTerms ?? [])
        .flatMap(({ matchExpressions = [], matchFields = [] }) => [...matchExpressions, ...matchFields])
        .flatMap(({ key, operator, values = [] }) => (operator === "In" && NAMES_A_NODE.test(key) ? values : []))
        .map((node) => ({ node, claim: `${claimRef?.namespace}/${claimRef?.name}` })),
    );
}
