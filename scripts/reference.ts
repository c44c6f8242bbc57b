// The tables of sdk-docs/reference.md, made from the schemas.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { z } from "zod";
import { addonSchema } from "../provider/engine/addons/spec.js";
import { clusterSchema } from "../provider/engine/spec/cluster.js";
import { clusterNodeSchema } from "../provider/engine/spec/node.js";
import { type Property, propertiesOf } from "../provider/engine/spec/properties.js";
import { root } from "./run.js";

export const REFERENCE = join(root, "sdk-docs/reference.md");
const SCHEMAS: Record<string, z.ZodType> = {
  LocalCluster: clusterSchema,
  ClusterNode: clusterNodeSchema,
  Addon: addonSchema,
};

function defaultOf(property: Property): string {
  const value = property.schema.safeParse(undefined).data;
  return property.default ?? (value === undefined || typeof value === "object" ? "none" : `\`${value}\``);
}

function table(schema: z.ZodType): string {
  const rows = propertiesOf(schema).map((each) => [`\`${each.name}\``, each.about, defaultOf(each), each.change]);
  const all = [["Argument", "Meaning", "Default", "A change"], ["---", "---", "---", "---"], ...rows];
  return all.map((cells) => `| ${cells.join(" | ")} |\n`).join("");
}

/** The page, with the first table under each resource's heading made anew. */
export const currentReference = (): string =>
  readFileSync(REFERENCE, "utf8").replace(
    /^(## (\w+)\n(?:[^|#\n].*\n|\n)*)(?:\|.*\n)+/gm,
    (whole, lead: string, name: string) => (SCHEMAS[name] ? lead + table(SCHEMAS[name]) : whole),
  );
