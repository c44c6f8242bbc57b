import { z } from "zod";
import { suggest } from "./properties.js";
import { flag } from "./scalars.js";
import { isRecord } from "./unknown.js";

/** Kept apart from the addons themselves, which most previews never load. */
export const CATALOG_NAMES = [
  "dashboard",
  "gpu",
  "ingress",
  "metrics-server",
  "network-policy",
  "node-problem-detector",
] as const;
export type CatalogName = (typeof CATALOG_NAMES)[number];

const RESERVED = ["storage", "load-balancer", "registry"];

export const catalogName: z.ZodType<CatalogName> = z.enum(CATALOG_NAMES, {
  error: ({ input }) => {
    if (RESERVED.includes(String(input))) return `"${input}" is not supported by this version of pulumi-localcluster.`;
    const hint = suggest(String(input), CATALOG_NAMES);
    return `"${input}" is not in the catalog. ${hint}${hint.endsWith("?") ? ` It has: ${CATALOG_NAMES.join(", ")}.` : ""}`;
  },
});

/** A list of names, or a map from each name to its values or a flag. It comes out as the values of each that is on. */
export const addonSet: z.ZodType<Record<string, object>> = z
  .custom<unknown[] | Record<string, unknown>>(
    (value) => isRecord(value) || Array.isArray(value),
    'must be a list such as ["ingress"], or a map from names to values.',
  )
  .transform((given, context) => {
    const entries = Array.isArray(given) ? given.map((name) => [name, true] as const) : Object.entries(given);
    const chosen = entries.flatMap(([name, values]) => {
      const on = isRecord(values) || flag.safeParse(values ?? false).data;
      if (on === false && RESERVED.includes(String(name))) return [];
      const unknown = catalogName.safeParse(name).error?.issues[0]?.message;
      const objection =
        unknown ?? (on === undefined ? `${name} must be true, false or an object of values.` : undefined);
      if (objection) context.addIssue(objection);
      return on ? [[String(name), isRecord(values) ? values : {}] as const] : [];
    });
    return Object.fromEntries(chosen);
  })
  .default({});
