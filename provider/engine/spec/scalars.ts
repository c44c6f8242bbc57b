// Values from `pulumi config` arrive as text, so numbers and booleans are accepted in both forms.
import { z } from "zod";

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

export function oneOf<const T extends string>(
  supported: readonly T[],
  unsupported: readonly string[] = [],
): z.ZodType<T> {
  const choices = supported.map((choice) => `"${choice}"`).join(" or ");
  return z.enum(supported, {
    error: ({ input }) =>
      unsupported.includes(String(input))
        ? `"${input}" is not supported by this version of pulumi-localcluster. Use ${choices}.`
        : `must be ${choices}.`,
  });
}

/** A list in which order and repeats mean nothing. */
export function setOf(item: z.ZodType<string>): z.ZodType<string[]> {
  return z.array(item, { error: "must be a list." }).transform((items) => [...new Set(items)].sort());
}

const LABEL = /[a-z0-9](?:[-a-z0-9]{0,61}[a-z0-9])?/.source;
export const DNS_NAME: RegExp = new RegExp(`^${LABEL}(?:\\.${LABEL})*$`);

export const dnsLabel: z.ZodString = text.regex(/^[a-z0-9]([-a-z0-9]*[a-z0-9])?$/, {
  error: 'must hold only lower-case letters, digits and "-", and start and end with a letter or digit.',
});

export const timeoutSeconds: z.ZodType<number> = integer(1, 86_400).default(600);
