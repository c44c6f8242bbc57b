// The values of the addons that are built into the cluster, and run no pod. Only a cluster's `addons` can have them.
import { isIP } from "node:net";
import { z } from "zod";
import { addressesBetween, addressesWithin } from "../base/subnets.js";
import { property, section } from "./properties.js";
import { flag, oneOf, portNumber, text } from "./scalars.js";

const change = "in place";
const MAX_POOL = 1024;

export const storageValues = section({
  defaultClass: property(flag.default(true), { about: "Make `standard` the default StorageClass.", change }),
  reclaimPolicy: property(oneOf(["Delete", "Retain"]).default("Delete"), {
    about: "What happens to a new volume's data once its claim is deleted.",
    change,
  }),
});

function addressesIn(range: string): string[] | undefined {
  const [, first = "", last = first, prefix] = /^([^-/\s%]+)(?:\s*-\s*([^%]+)|\/(\d+))?$/.exec(range) ?? [];
  if (!isIP(first) || isIP(first) !== isIP(last) || Number(prefix) > (isIP(first) === 4 ? 32 : 128)) return undefined;
  const found = prefix ? addressesWithin(range, MAX_POOL + 1) : addressesBetween(first, last, MAX_POOL + 1);
  return found.length > 0 ? found : undefined;
}

const range = text.transform((value, context) => {
  const found = addressesIn(value);
  if (!found) context.addIssue('must be an address, a subnet, or a range such as "10.0.0.200-10.0.0.220".');
  return found ?? [];
});

const pool = z
  .preprocess((value) => (typeof value === "string" ? [value] : value), z.array(range, "must be a list of ranges."))
  .transform((ranges) => [...new Set(ranges.flat())])
  .refine((all) => all.length > 0 && all.length <= MAX_POOL, `must hold from 1 to ${MAX_POOL} addresses.`);

export const loadBalancerValues = section({
  addresses: property(pool.optional(), {
    about: "Addresses, ranges and subnets to assign to Services.",
    default: "114 addresses in the nodes' subnet",
    change,
  }),
});

export const registryValues = section({
  port: property(portNumber.default(5001), { about: "The port on `localhost`.", change }),
});

/** The same in every cluster: it is a name on the cluster's own network. */
export const REGISTRY_IN_CLUSTER = { host: "registry.localcluster.internal", port: 5000 } as const;

export interface RegistryHosts {
  /** For `docker push`, and for the image names in pods. */
  readonly host: string;
  /** For a program in a pod that talks to the registry itself. */
  readonly hostFromCluster: string;
}

export const registryHosts = (port: number): RegistryHosts => ({
  host: `localhost:${port}`,
  hostFromCluster: `${REGISTRY_IN_CLUSTER.host}:${REGISTRY_IN_CLUSTER.port}`,
});

/** Nothing when the addon is off. */
export const registryPortIn = (addons: Record<string, object>): number | undefined =>
  addons.registry && registryValues.safeParse(addons.registry).data?.port;
