/** Stands for a value that a preview cannot know yet. It is the marker that Pulumi sends. */
export const UNKNOWN = "04da6b54-80e4-46f7-96ec-b56ff0331ba9";

export type Path = readonly PropertyKey[];

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function containsUnknown(value: unknown): boolean {
  return typeof value === "object" && value !== null ? Object.values(value).some(containsUnknown) : value === UNKNOWN;
}

/** The value at `path`. Everything inside an unknown value is unknown. */
export function valueAt(root: unknown, path: Path): unknown {
  let value = root;
  for (const key of path) {
    if (value === UNKNOWN) break;
    value = typeof value === "object" && value !== null ? Reflect.get(value, key) : undefined;
  }
  return value ?? undefined;
}
