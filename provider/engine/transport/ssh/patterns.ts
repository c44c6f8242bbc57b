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
