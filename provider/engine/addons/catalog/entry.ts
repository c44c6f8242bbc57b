import type { z } from "zod";
import { parse } from "../../spec/validate.js";
import type { KubernetesObject } from "./objects/object.js";

export interface RenderContext {
  readonly kubernetesVersion: string;
}

export interface CatalogEntry {
  readonly about: string;
  readonly values: z.ZodType;
  /** Takes values as the user wrote them, and throws an `InputError` for those that are wrong. */
  render(values: unknown, context: RenderContext): object[];
}

interface Definition<Values> {
  readonly about: string;
  readonly values: z.ZodType<Values>;
  objects(values: Values, context: RenderContext): KubernetesObject[];
}

export function catalogEntry<Values>({ about, values, objects }: Definition<Values>): CatalogEntry {
  return { about, values, render: (raw, context) => objects(parse(values, raw), context) };
}
