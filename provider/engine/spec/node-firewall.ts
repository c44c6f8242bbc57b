import { isIP } from "node:net";
import { z } from "zod";
import { asSubnet } from "../base/subnets.js";
import { isRecord } from "../base/unknown.js";
import { subnet } from "./networking.js";
import { parseNested, section } from "./properties.js";
import { flag, setOf } from "./scalars.js";

export type Firewall = boolean | { readonly allowFrom: readonly string[] };

const source = z.preprocess(
  (value) => (typeof value === "string" && isIP(value.trim()) ? asSubnet(value.trim()) : value),
  subnet({ ipv4: [0, 32], ipv6: [0, 128] }),
);

const widened = section({ allowFrom: setOf(source).default([]) }).transform((given) =>
  given.allowFrom.length > 0 ? given : true,
);

export const firewall: z.ZodType<Firewall> = z.unknown().transform((value, context) => {
  if (isRecord(value)) return parseNested(widened, value, context) ?? z.NEVER;
  const { data } = flag.safeParse(value);
  if (data === undefined) context.addIssue('must be true, false or { allowFrom: ["203.0.113.0/24"] }.');
  return data ?? z.NEVER;
});

export const allowFromOf = (given: Firewall | undefined): readonly string[] =>
  typeof given === "object" ? given.allowFrom : [];
