// Compares two revisions of one CustomResourceDefinition. Nothing in a CRD says which is the later.
import { field, type Manifest } from "./manifest.js";
import { fieldsIn, versionsOf } from "./manifests/schemas.js";

const STABILITY = ["alpha", "beta", undefined];

/** In the order that versions are released in: `v1alpha2`, `v1beta1`, `v1`, `v2alpha1`. */
function rankOf(name: unknown): number {
  const [, major, stability, minor = 0] = /^v(\d+)(?:(alpha|beta)(\d+))?$/.exec(String(name)) ?? [];
  return major ? (Number(major) * STABILITY.length + STABILITY.indexOf(stability)) * 1e6 + Number(minor) : 0;
}

const latestOf = (crd: Manifest): number => Math.max(...versionsOf(crd).map(({ name }) => rankOf(name)));

/** Whether `crd` ends at an earlier version than `live`, or has fewer fields in the versions that both have. */
export function isOlder(crd: Manifest, live: Manifest): boolean {
  if (latestOf(crd) !== latestOf(live)) return latestOf(crd) < latestOf(live);
  const size = (one: Manifest, other: Manifest): number =>
    versionsOf(one)
      .filter(({ name }) => versionsOf(other).some((version) => version.name === name))
      .reduce((sum, version) => sum + fieldsIn(field(version, "schema.openAPIV3Schema"), true), 0);
  return size(crd, live) < size(live, crd);
}

/** The server refuses to drop a version in which objects may be stored. */
export function withStoredVersions(crd: Manifest, live: Manifest): Manifest {
  const stored = (field(live, "status.storedVersions") ?? []) as unknown[];
  const own = versionsOf(crd);
  const dropped = versionsOf(live).filter(({ name }) => stored.includes(name) && !own.some((one) => one.name === name));
  if (dropped.length === 0) return crd;
  const versions = [...own, ...dropped.map((version) => ({ ...version, storage: false }))];
  return { ...crd, spec: { ...(crd.spec as object), versions } };
}
