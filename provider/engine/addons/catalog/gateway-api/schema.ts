// The part of OpenAPI that Gateway API's CRDs need, and how its objects point at others.
export interface Schema {
  readonly type: "object" | "array" | "string" | "integer" | "boolean";
  readonly [keyword: string]: unknown;
}

export type Fields = Readonly<Record<string, Schema>>;

export const string: Schema = { type: "string" };
export const boolean: Schema = { type: "boolean" };
export const stringMap: Schema = { type: "object", additionalProperties: string };

export const integer = (minimum: number, maximum = 2 ** 31 - 1): Schema => ({ type: "integer", minimum, maximum });
export const choice = (...choices: string[]): Schema => ({ type: "string", enum: choices });
export const orElse = (schema: Schema, value: unknown): Schema => ({ ...schema, default: value });

/** One of `usual` and `others`, and `usual` when left out. */
export const usually = (usual: string, ...others: string[]): Schema => orElse(choice(usual, ...others), usual);

export function object(required: Fields, optional: Fields = {}): Schema {
  const names = Object.keys(required);
  return { type: "object", properties: { ...required, ...optional }, ...(names.length > 0 && { required: names }) };
}

export const list = (items: Schema, bounds: { minItems?: number; maxItems?: number } = {}): Schema => ({
  type: "array",
  items,
  ...bounds,
});

/** A list whose items differ in `key`, by which server-side apply merges them. */
export const keyed = (key: string, schema: Schema): Schema => ({
  ...schema,
  "x-kubernetes-list-type": "map",
  "x-kubernetes-list-map-keys": [key],
});

/** An object whose `type` says which one of its other fields is set. The lists around it need a `maxItems`. */
export function union(members: Readonly<Record<string, readonly [field: string, schema: Schema]>>): Schema {
  return {
    ...object({ type: choice(...Object.keys(members)) }, Object.fromEntries(Object.values(members))),
    "x-kubernetes-validations": Object.entries(members).map(([type, [field]]) => ({
      rule: `has(self.${field}) == (self.type == "${type}")`,
      message: `${field} and type ${type} go together: give both, or neither`,
    })),
  };
}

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
