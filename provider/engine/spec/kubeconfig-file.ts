import { z } from "zod";
import { section } from "./properties.js";
import { dnsLabel, flag, text } from "./scalars.js";

const settings = section({
  path: text.min(1, "must be a path.").optional(),
  switchContext: flag.default(true),
  namespace: dnsLabel.optional(),
  embedCerts: flag.default(true),
});

export type KubeconfigFile = z.output<typeof settings>;

/** `true`, `false`, a path, or the settings. */
export const kubeconfigFile: z.ZodType<KubeconfigFile | false> = z
  .unknown()
  .transform((value, context) => {
    const on = flag.safeParse(value).data;
    if (on === false) return false;
    const result = settings.safeParse(on ? {} : typeof value === "string" ? { path: value } : value);
    for (const issue of result.error?.issues ?? []) context.addIssue(issue as never);
    return result.data ?? z.NEVER;
  })
  .default(false);
