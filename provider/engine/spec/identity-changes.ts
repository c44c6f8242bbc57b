import { isDeepStrictEqual } from "node:util";
import type { Identity } from "../identity.js";
import { clusterSchema } from "./cluster.js";
import { type Property, propertiesOf } from "./properties.js";
import { containsUnknown, valueAt } from "./unknown.js";

type Departure = Property & { readonly isKnown: boolean };

/**
 * The arguments that ask for something else than the cluster was made with. An argument that was left to us
 * asks for nothing, so leaving one out, or writing down what we chose, is no change.
 */
export function departuresFrom(identity: Identity, args: unknown): Departure[] {
  const made: Record<string, unknown> = { ...identity, driver: "docker" };
  return propertiesOf(clusterSchema).flatMap((property): Departure[] => {
    const { path, change, schema } = property;
    const actual = made[String(path.at(-1))];
    if (!["replaces", "refused"].includes(change) || actual === undefined) return [];
    const given = valueAt(args, path);
    if (containsUnknown(given)) return [{ ...property, isKnown: false }];
    const wanted = schema.safeParse(given).data ?? actual;
    // A subnet may be given for one IP family, and chosen for the other.
    const same = Array.isArray(wanted)
      ? wanted.every((subnet) => (actual as unknown[]).includes(subnet))
      : isDeepStrictEqual(wanted, actual);
    return same ? [] : [{ ...property, isKnown: true }];
  });
}
