// Values from `pulumi config` arrive as text, so numbers and booleans are accepted in both forms.

import { isIP } from "node:net";
import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { fingerprint } from "../base/fingerprint.js";

export function integer(min: number, max: number): z.ZodType<number> {
  const error = `must be a whole number from ${min} to ${max}.`;
  return z.preprocess(
    (value) => (typeof value === "string" && /^\s*\d+\s*$/.test(value) ? Number(value) : value),
    z.number({ error }).refine((value) => Number.isInteger(value) && value >= min && value <= max, { error }),
  );
}

export const flag: z.ZodType<boolean> = z.preprocess(
  (value) => (typeof value === "string" && /^\s*(true|false)\s*$/i.test(value) ? /true/i.test(value) : value),
  z.boolean({ error: "must be true or false." }),
);

export const text: z.ZodString = z.string({ error: "must be a string." }).trim();

/** Not trimmed: the first line of YAML may be indented. */
export const textOrPath: z.ZodString = z
  .string("must be the text, or a file's path.")
  .regex(/\S/, "must not be empty.");

export function oneOf<const T extends string>(choices: readonly T[]): z.ZodType<T> {
  return z.enum(choices, { error: `must be ${choices.map((choice) => `"${choice}"`).join(" or ")}.` });
}

/** A list in which order and repeats mean nothing. */
export function setOf(item: z.ZodType<string>): z.ZodType<string[]> {
  return z.array(item, { error: "must be a list." }).transform((items) => [...new Set(items)].sort());
}

/** A list in which order means nothing, sorted by `key`. Two items with one key are an error unless they are equal. */
export function keyedSet<T>(item: z.ZodType<T>, example: string, key: (item: T) => string): z.ZodType<T[]> {
  return z.array(item, `must be a list, such as ${example}.`).transform((items, context) => {
    const byKey = new Map<string, T>();
    for (const each of items) {
      const earlier = byKey.get(key(each)) ?? each;
      if (!isDeepStrictEqual(earlier, each)) context.addIssue(`${key(each)} is given twice. Keep one.`);
      byKey.set(key(each), each);
    }
    return [...byKey].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, each]) => each);
  });
}

export const portNumber: z.ZodType<number> = integer(1, 65_535);

export const ipAddress: z.ZodType<string> = text.refine(
  (value) => isIP(value) !== 0,
  'must be an IP address, such as "127.0.0.1".',
);

const LABEL = /[a-z0-9](?:[-a-z0-9]{0,61}[a-z0-9])?/.source;
export const DNS_NAME: RegExp = new RegExp(`^${LABEL}(?:\\.${LABEL})*$`);

export const isDnsName = (name: string): boolean => name.length <= 253 && DNS_NAME.test(name) && !isIP(name);

export const dnsLabel: z.ZodString = text.regex(/^[a-z0-9]([-a-z0-9]*[a-z0-9])?$/, {
  error: 'must hold only lower-case letters, digits and "-", and start and end with a letter or digit.',
});

/** Any text as a DNS label. One that has to be cut, or has no letters left, ends in a hash of the whole. */
export function labelFrom(text: string, maxLength: number): string {
  const words = text.toLowerCase().match(/[a-z0-9]+/g) ?? [];
  const label = words.join("-");
  if (label !== "" && label.length <= maxLength) return label;
  return `${label.slice(0, maxLength - 7)}-${fingerprint(text).slice(0, 6)}`.replace(/^-|-(?=-)/g, "");
}

export const DEFAULT_TIMEOUT_SECONDS = 600;

export const timeoutSeconds: z.ZodType<number> = integer(1, 86_400).default(DEFAULT_TIMEOUT_SECONDS);
