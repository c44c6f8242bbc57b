import { z } from "zod";
import { section, switchable } from "./properties.js";
import { dnsLabel, flag, text } from "./scalars.js";

const settings = section({
  path: text.min(1, "must be a path.").optional(),
  switchContext: flag.default(true),
  namespace: dnsLabel.optional(),
  embedCerts: flag.default(true),
});

export type KubeconfigFile = z.output<typeof settings>;

/** `true`, `false`, a path, or the settings. */
export const kubeconfigFile: z.ZodType<KubeconfigFile | undefined> = switchable(
  z.preprocess((value) => (typeof value === "string" ? { path: value } : value), settings),
);
