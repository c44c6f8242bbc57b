// Pulumi's wire form of a secret. The engine masks it in previews, and encrypts it in state.
import type { Path } from "../engine/index.js";
import type { Props } from "./provider.js";

const SIGNATURE = { "4dabf18193072939515e22adb298388d": "1b47061264138c4ac30d75fd1eb44270" };

export const asSecret = (value: unknown): object => ({ ...SIGNATURE, value });

/** The arguments that were secret in the program. The resource's constructor has listed them. */
export const secretPathsIn = (inputs: Props): Path[] => (inputs.__secrets ?? []) as Path[];

/** The paths of the outermost secrets in `value`. */
export function envelopesIn(value: unknown, path: string[] = []): Path[] {
  if (typeof value !== "object" || value === null) return [];
  if (Object.keys(SIGNATURE).every((key) => key in value)) return [path];
  return Object.entries(value).flatMap(([key, child]) => envelopesIn(child, [...path, key]));
}

/** A copy of `value` with whatever is at `paths` made secret. */
export function withSecrets(value: unknown, paths: readonly Path[]): unknown {
  if (paths.length === 0 || value === undefined || value === null) return value;
  if (paths.some((path) => path.length === 0)) return asSecret(value);
  if (typeof value !== "object") return value;
  const under = new Map<string, Path[]>();
  for (const [first, ...rest] of paths) {
    if (!under.get(String(first))?.push(rest)) under.set(String(first), [rest]);
  }
  const entries = Object.entries(value).map(([key, child]) => [key, withSecrets(child, under.get(key) ?? [])] as const);
  return Array.isArray(value) ? entries.map(([, child]) => child) : Object.fromEntries(entries);
}
