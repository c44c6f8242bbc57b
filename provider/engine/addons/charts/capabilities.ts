// The APIs that a chart sees.

import { inParallel } from "../../base/parallel.js";
import { rootOf } from "../../kubernetes/discovery.js";
import { isNamespaced, servedApis } from "../built-in-kinds.js";
import type { Session } from "../live/session.js";
import { field, type Manifest } from "../manifest.js";
import { versionsOf } from "../manifests/schemas.js";

export interface Resource {
  /** The plural in its URLs. */
  readonly name: string;
  readonly kind: string;
  readonly namespaced: boolean;
}

/** By API version. */
export type Apis = Readonly<Record<string, readonly Resource[]>>;

export async function liveApis({ client, signal }: Session): Promise<Apis> {
  const { groups } = await client.get<{ groups: { versions: { groupVersion: string }[] }[] }>("/apis", signal);
  const versions = ["v1", ...groups.flatMap((group) => group.versions.map(({ groupVersion }) => groupVersion))];
  const apis: Record<string, Resource[]> = Object.fromEntries(versions.map((version) => [version, []]));
  await inParallel(versions, async (version) => {
    const asked = client.get<{ resources: Resource[] | null }>(rootOf(version), signal);
    // Like Helm, it goes on when the server of an aggregated API is down, however that shows.
    const list = version === "v1" ? await asked : await asked.catch(() => void signal.throwIfAborted());
    apis[version] = (list?.resources ?? []).map(({ name, kind, namespaced }) => ({ name, kind, namespaced }));
  });
  return apis;
}

/** `apis` and more, which are named as charts ask for them: `apps/v1` or `apps/v1/Deployment`. */
export function withApis(apis: Apis, names: readonly string[]): Apis {
  const all = { ...apis };
  for (const each of names) {
    const [, version = each, kind] = /^(.*)\/([A-Z][^/]*)$/.exec(each) ?? [];
    const resources = all[version] ?? [];
    const isNew = kind !== undefined && !resources.some((resource) => resource.kind === kind);
    const added = isNew ? [{ name: kind.toLowerCase(), kind, namespaced: isNamespaced(version, kind) ?? true }] : [];
    all[version] = [...resources, ...added];
  }
  return all;
}

export const builtInApis = (kubernetesVersion: string): Apis => withApis({}, servedApis(kubernetesVersion));

/** What the CustomResourceDefinitions among `objects` make a cluster serve. */
export const apisDefinedBy = (objects: readonly Manifest[]): string[] =>
  objects.flatMap((crd) =>
    versionsOf(crd)
      .filter(({ served }) => served)
      .map(({ name }) => `${field(crd, "spec.group")}/${name}/${field(crd, "spec.names.kind")}`),
  );
