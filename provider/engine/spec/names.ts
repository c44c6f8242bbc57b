import { fingerprint } from "../base/fingerprint.js";

/** Any text as a DNS label. One that has to be cut, or has no letters left, ends in a hash of the whole. */
export function labelFrom(text: string, maxLength: number): string {
  const words = text.toLowerCase().match(/[a-z0-9]+/g) ?? [];
  const label = words.join("-");
  if (label !== "" && label.length <= maxLength) return label;
  return `${label.slice(0, maxLength - 7)}-${fingerprint(text).slice(0, 6)}`.replace(/^-|-(?=-)/g, "");
}
