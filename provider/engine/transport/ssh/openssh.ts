// How OpenSSH treats the user's files.
import { readFileSync } from "node:fs";
import { codeOf } from "../../base/errors.js";

/** ssh goes on without a key or a known_hosts file that it cannot open. */
export function readOptional(file: string): Buffer | undefined {
  try {
    return readFileSync(file);
  } catch (error) {
    if (!codeOf(error)) throw error;
    return undefined;
  }
}

function fits(pattern: string, name: string): boolean {
  const source = pattern
    .replace(/[\\^$.+()[\]{}|]/g, "\\$&")
    .replaceAll("*", ".*")
    .replaceAll("?", ".");
  return new RegExp(`^${source}$`, "i").test(name);
}

/** OpenSSH's pattern lists, in which a pattern that starts with "!" overrules the others. */
export const matchesPatterns = (patterns: readonly string[], name: string): boolean =>
  patterns.some((pattern) => fits(pattern, name)) &&
  !patterns.some((pattern) => pattern.startsWith("!") && fits(pattern.slice(1), name));
