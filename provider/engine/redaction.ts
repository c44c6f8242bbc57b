// Keeps secrets' values out of messages.
const SHORTEST_UNQUOTED = 4;

export function stringsIn(value: unknown): string[] {
  if (typeof value === "object" && value !== null) return Object.values(value).flatMap(stringsIn);
  return typeof value === "string" || typeof value === "number" ? [String(value)] : [];
}

/** A very short secret is hidden only where it stands as a word, or no message could be read. */
export function redact(message: string, secrets: readonly string[]): string {
  const spellings = new Set(secrets.flatMap((secret) => [secret.trim(), JSON.stringify(secret).slice(1, -1)]));
  const patterns = [...spellings]
    .filter((secret) => secret !== "" && message.includes(secret))
    .sort((a, b) => b.length - a.length)
    .map((secret) => {
      const literal = secret.replace(/[^\w\s]/g, (character) => (character < "\x7f" ? `\\${character}` : character));
      return secret.length < SHORTEST_UNQUOTED ? `(?<![\\w.])${literal}(?!\\w)` : literal;
    });
  return patterns.length > 0 ? message.replace(new RegExp(patterns.join("|"), "g"), "[secret]") : message;
}
