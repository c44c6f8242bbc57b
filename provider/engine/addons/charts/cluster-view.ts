// What a chart learns of its cluster. When that does not answer, it is what the last rendering learnt.
import { pathOf } from "../../kubernetes/discovery.js";
import { readGenerated, readInventory } from "../live/inventory.js";
import type { Session } from "../live/session.js";
import type { Manifest } from "../manifest.js";
import { type Apis, builtInApis, liveApis } from "./capabilities.js";
import type { Generated } from "./generated.js";
import type { Lookup, ReleaseRecord } from "./record.js";

export interface ChartCluster {
  readonly session: Session;
  readonly ownerId: string;
}

export interface ClusterView {
  readonly apis: Apis;
  lookup(path: string): Promise<object | undefined>;
  /** What runs have generated, whether or not Pulumi heard of their end. */
  readonly generated: readonly Generated[];
  /** Whether the next change is an upgrade, once there is a record. */
  readonly isInstalled: boolean;
}

export async function viewOf(
  cluster: ChartCluster | undefined,
  record: ReleaseRecord | undefined,
  kubernetesVersion: string,
): Promise<ClusterView> {
  if (!cluster) {
    const lookup = async (path: string): Promise<object | undefined> => record?.lookups[path]?.answer;
    return { apis: record?.apis ?? builtInApis(kubernetesVersion), lookup, generated: [], isInstalled: false };
  }
  const { session, ownerId } = cluster;
  const [apis, inventory] = await Promise.all([liveApis(session), readInventory(session, ownerId)]);
  const answers = new Map<string, Promise<object | undefined>>();
  function lookup(path: string): Promise<object | undefined> {
    answers.set(path, answers.get(path) ?? session.client.find<object>(path, session.signal));
    return answers.get(path) as Promise<object | undefined>;
  }
  const isInstalled = !inventory?.installing || (record?.revision ?? 1) > 1;
  return { apis, lookup, generated: await readGenerated(session, inventory), isInstalled };
}

/** The answers of one rendering, as its record keeps them. */
export function lookupsToKeep(
  answers: ReadonlyMap<string, object | undefined>,
  objects: readonly Manifest[],
  apis: Apis,
  namespace: string,
): Record<string, Lookup> {
  const own = new Set(
    objects.flatMap(({ apiVersion, kind, metadata }) => {
      const resource = apis[apiVersion]?.find((one) => one.kind === kind && !one.name.includes("/"));
      return resource
        ? pathOf({ ...resource, apiVersion, verbs: [] }, metadata.namespace ?? namespace, metadata.name)
        : [];
    }),
  );
  const light = (answer?: object): object | undefined =>
    answer && JSON.parse(JSON.stringify(answer, (key, value) => (key === "managedFields" ? undefined : value)));
  return Object.fromEntries(
    [...answers].map(([path, answer]) => [path, { answer: light(answer), isOwn: own.has(path) }]),
  );
}
