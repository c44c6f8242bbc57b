// How Gateway API objects point at others.
import { type Fields, integer, object, orElse, type Schema, string } from "./schema.js";

export const GATEWAY_GROUP = "gateway.networking.k8s.io";

export const portNumber: Schema = integer(1, 65_535);

/** To an object of any kind. */
export const reference = (optional: Fields = {}): Schema =>
  object({ group: string, kind: string, name: string }, optional);

/** To an object that is of this group and kind unless the reference says otherwise. */
export function referenceTo(group: string, kind: string, optional: Fields = {}): Schema {
  return object(
    { name: string },
    { group: orElse(string, group), kind: orElse(string, kind), namespace: string, ...optional },
  );
}
