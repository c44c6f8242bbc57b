// Pulumi's paths, as in `ignoreChanges` and `replaceOnChanges`: `workers[*].labels["a.b"]`.
import type { Path } from "../engine/index.js";

export const keysIn = (path: string): string[] =>
  [...path.matchAll(/\["((?:[^"\\]|\\.)*)"\]|[^.[\]]+/g)].map(([plain, quoted]) => quoted ?? plain);

export const textOf = (path: Path): string =>
  path
    .map((key, at) => {
      if (typeof key === "number") return `[${key}]`;
      const name = String(key);
      return /^[a-z_]\w*$/i.test(name) ? `${at > 0 ? "." : ""}${name}` : `["${name.replaceAll('"', '\\"')}"]`;
    })
    .join("");

/** Whether `path` is at or under `pattern`. */
export const isUnder = (path: Path, pattern: readonly string[]): boolean =>
  pattern.length <= path.length && pattern.every((key, at) => key === "*" || key === String(path[at]));
