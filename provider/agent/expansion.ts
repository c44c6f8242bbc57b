// Expands claims. A folder has no size, so only the numbers in the objects change.
import type { Call } from "./api.js";
import { PERSISTENT_VOLUMES } from "./contract.js";
import type { Named } from "./objects.js";

interface Capacity {
  readonly storage: string;
}

export interface SizedClaim extends Named {
  spec: { resources: { requests: Capacity } };
  status?: { capacity?: Capacity };
}

export interface SizedVolume extends Named {
  spec: { capacity: Capacity };
}

/** Of a quantity in the form that the API server stores. */
function bytesIn({ storage }: Capacity): number {
  const [, number = storage, prefix = "", binary] = /^([\d.]+)([mkKMGTPE])(i)?$/.exec(storage) ?? [];
  const power = prefix === "m" ? -1 : " KMGTPE".indexOf(prefix.toUpperCase());
  return Number(number) * (binary ? 1024 : 1000) ** power;
}

const patch = (path: string, body: object): Call => ({
  ...{ method: "PATCH", contentType: "application/merge-patch+json" },
  ...{ path, body, tolerated: [404] },
});

/** The next write that brings a bound claim to the size that it asks for, if it needs one. */
export function expansionOf({ metadata, spec, status }: SizedClaim, volume: SizedVolume): Call | undefined {
  const [{ requests }, { capacity }] = [spec.resources, volume.spec];
  if (!status?.capacity || bytesIn(status.capacity) >= bytesIn(requests)) return undefined;
  if (bytesIn(capacity) < bytesIn(requests))
    return patch(`${PERSISTENT_VOLUMES}/${volume.metadata.name}`, {
      spec: { capacity: { storage: requests.storage } },
    });
  const path = `/api/v1/namespaces/${metadata.namespace}/persistentvolumeclaims/${metadata.name}/status`;
  return patch(path, { status: { capacity } });
}
