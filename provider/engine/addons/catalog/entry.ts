// An addon of the catalog, and the kinds of value that several take.
import { z } from "zod";
import { imageReference } from "../../spec/images.js";
import { property } from "../../spec/properties.js";
import { isDnsName, text } from "../../spec/scalars.js";
import { parse } from "../../spec/validate.js";
import type { Manifest } from "../manifest.js";

export interface CatalogEntry {
  readonly about: string;
  readonly values: z.ZodType;
  /** Takes values as the user wrote them, and throws an `InputError` for those that are wrong. */
  render(values: unknown, kubernetesVersion: string): Manifest[];
}

interface Definition<Values> {
  readonly about: string;
  readonly values: z.ZodType<Values>;
  objects(values: Values, kubernetesVersion: string): Manifest[];
}

export function catalogEntry<Values>({ about, values, objects }: Definition<Values>): CatalogEntry {
  return { about, values, render: (raw, version) => objects(parse(values, raw), version) };
}

/** `fallback` is the default in words, where the schema has none. */
export const value = <T extends z.ZodType>(schema: T, about: string, fallback?: string): T =>
  property(schema, { about, default: fallback, change: "in place" });

export const imageValue = (image: string): z.ZodType<string> =>
  value(imageReference.default(image), "The image to run.");

export const dnsName = (example: string): z.ZodString =>
  text.refine(isDnsName, { error: `must be a name in lower case, such as "${example}".` });

const argument = text.regex(/^--?[a-zA-Z]/, { error: 'must be a flag with its value, such as "--name=value".' });

export const extraArgsValue: z.ZodType<string[]> = value(
  z.array(argument, { error: 'must be a list of flags, such as ["--name=value"].' }).default([]),
  "Flags for the program, given after the addon's own.",
);
