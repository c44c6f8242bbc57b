import { redact } from "../../../base/redaction.js";

const LOOKS_SECRET = [
  /-----BEGIN [A-Z ]*PRIVATE KEY-----[\s\S]*?(?:-----END [A-Z ]*PRIVATE KEY-----|$)/g,
  /\beyJ[\w-]+\.[\w-]+\.[\w-]+/g,
  /\b[a-z0-9]{6}\.[a-z0-9]{16}\b/g,
  /(?<=\b(?:Bearer|Basic) )[\w+/.=~-]{8,}/g,
  /(?<=:\/\/[^\s/:@]{0,200}:)[^\s/@]+(?=@)/g,
  /(?<=(?:password|passwd|secret|token|key-data)\\?["']?\s?[=:]\s?\\?["']?)[^\s"'\\,]+/gi,
];

/** Hides the `known` secrets, and whatever looks like one. */
export const scrub = (text: string, known: readonly string[]): string =>
  LOOKS_SECRET.reduce((rest, pattern) => rest.replace(pattern, "[secret]"), redact(text, known));
