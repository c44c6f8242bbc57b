import { z } from "zod";
import { isRecord } from "../base/unknown.js";
import { suggest } from "./properties.js";
import { flag } from "./scalars.js";

/** Kept apart from the addons themselves, which most previews never load. */
const CATALOG_NAMES = [
  "dashboard",
  "gpu",
  "ingress",
  "metrics-server",
  "network-policy",
  "node-problem-detector",
] as const;
export type CatalogName = (typeof CATALOG_NAMES)[number];

/** Those that are built into the cluster, which an `Addon` cannot be. */
const OWN_NAMES = ["load-balancer", "registry", "storage"] as const;
const ON_BY_DEFAULT = { "load-balancer": true, storage: true };
export type ClusterAddonName = CatalogName | (typeof OWN_NAMES)[number];

function problemWith(name: unknown, known: readonly string[]): string | undefined {
  if (typeof name !== "string") return 'an addon is given by its name, such as "ingress".';
  if (known.includes(name)) return undefined;
  if (OWN_NAMES.some((own) => own === name))
    return `"${name}" is built into the cluster, so it cannot be an Addon. Put it in the cluster's addons.`;
  const hint = suggest(name, known);
  return `"${name}" is not in the catalog. ${hint}${hint.endsWith("?") ? ` It has: ${known.join(", ")}.` : ""}`;
}

export const catalogName: z.ZodType<CatalogName> = z.enum(CATALOG_NAMES, {
  error: ({ input }) => problemWith(input, CATALOG_NAMES),
});

/** A list of names, or a map from each name to its values or a flag. It comes out as the values of each that is on. */
export const addonSet: z.ZodType<Record<string, object>> = z
  .custom<unknown[] | Record<string, unknown>>(
    (value) => isRecord(value) || Array.isArray(value),
    'must be a list such as ["ingress"], or a map from names to values.',
  )
  .transform((given, context) => {
    const entries = Array.isArray(given)
      ? given.map((name) => [name, true] as const)
      : Object.entries(given).filter(([, values]) => values !== null && values !== undefined);
    const chosen = [...new Map<unknown, unknown>([...Object.entries(ON_BY_DEFAULT), ...entries])].flatMap(
      ([name, values]) => {
        const on = isRecord(values) || flag.safeParse(values).data;
        const unknown = problemWith(name, [...CATALOG_NAMES, ...OWN_NAMES]);
        const problem =
          unknown ?? (on === undefined ? `${name} must be true, false or an object of values.` : undefined);
        if (problem) context.addIssue(problem);
        return on ? [[String(name), isRecord(values) ? values : {}] as const] : [];
      },
    );
    return Object.fromEntries(chosen);
  })
  .prefault({});
