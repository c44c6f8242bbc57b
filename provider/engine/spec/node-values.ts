// Parses each of a node's settings into one form, however it is written.
import { z } from "zod";
import { isRecord } from "../base/unknown.js";
import { section } from "./properties.js";
import { oneOf, text } from "./scalars.js";

const NAME = "[A-Za-z0-9]([-\\w.]{0,61}[A-Za-z0-9])?";
const MEBIBYTE = 2 ** 20;

export const scalarText: z.ZodType<string> = z.preprocess(
  (value) => (/^(number|boolean)$/.test(typeof value) ? String(value) : value),
  text,
);

const labelKey = z
  .string("must be a string.")
  .regex(new RegExp(`^([a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?/)?${NAME}$`), 'must be a key such as "example.com/pool".');

const labelValue = scalarText.pipe(
  z.string().regex(new RegExp(`^(${NAME})?$`), 'must be up to 63 letters and digits, with "-", "_" or "." between.'),
);

export const labels: z.ZodType<Record<string, string>> = z.record(
  labelKey.refine((key) => !key.startsWith("pulumi-localcluster/"), "is reserved. Choose another prefix."),
  labelValue,
  "must map keys to values.",
);

export interface Taint {
  readonly key: string;
  readonly value?: string;
  readonly effect: string;
}

export const taintId = ({ key, effect }: Taint): string => `${key}:${effect}`;

/** One taint for each key and effect, where the last wins, in a fixed order. */
export function distinctTaints(all: readonly Taint[]): Taint[] {
  const byId = new Map(all.map((each) => [taintId(each), each]));
  return [...byId.values()].sort((a, b) => (taintId(a) < taintId(b) ? -1 : 1));
}

const taint = z.preprocess(
  (value) =>
    typeof value === "string"
      ? { .../^(?<key>[^=:]*)(=(?<value>[^:]*))?(:(?<effect>.*))?$/s.exec(value.trim())?.groups }
      : value,
  section({
    key: labelKey,
    value: labelValue.optional(),
    effect: oneOf(["NoSchedule", "PreferNoSchedule", "NoExecute"]),
  }),
);

export const taints: z.ZodType<Taint[]> = z
  .array(taint, 'must be a list, such as ["dedicated=batch:NoSchedule"].')
  .transform((all) => distinctTaints(all.map(({ key, value, effect }) => ({ key, ...(value && { value }), effect }))));

export const cpus: z.ZodType<number> = scalarText.transform((value, context) => {
  const [, amount, milli] = /^(\d*\.?\d+)(m)?$/.exec(value) ?? [];
  const count = Math.round(Number(amount) * (milli ? 1 : 1000)) / 1000;
  if (!(count >= 0.1)) context.addIssue('must be a number of CPUs from 0.1 up, such as 2 or "500m".');
  return count;
});

/** In bytes. Every unit is a power of 1024, as in Docker. */
export const size = (leastMebibytes: number): z.ZodType<number> =>
  scalarText.transform((value, context) => {
    const [, amount, unit = ""] = /^(\d*\.?\d+) ?(?:([kmgt])i?)?b?$/.exec(value.toLowerCase()) ?? [];
    const mebibytes = Math.round((Number(amount) * 1024 ** ["", "k", "m", "g", "t"].indexOf(unit)) / MEBIBYTE);
    if (!(mebibytes >= leastMebibytes))
      context.addIssue(`must be a size from "${leastMebibytes}Mi" up, with its unit, such as "4Gi".`);
    return mebibytes * MEBIBYTE;
  });

export const memory: z.ZodType<number> = size(256);

export const sysctls: z.ZodType<Record<string, string>> = z.record(
  z.string().regex(/^[a-z]+(\.[\w-]+)+$/, 'must be a kernel setting, such as "net.core.somaxconn".'),
  scalarText.pipe(z.string().regex(/^[^\n\r\0]+$/, "must be one line of text.")),
  "must map kernel settings to values.",
);

export const kubeletFields: z.ZodType<Record<string, unknown>> = z.record(
  z.string().refine((key) => !["apiVersion", "kind", "staticPodPath"].includes(key), "is set for you. Remove it."),
  z.unknown(),
  "must be an object of KubeletConfiguration fields.",
);

const NOT_A_POD = "must be a Pod object, with metadata.name and spec.";

const staticPod = z.looseObject(
  {
    apiVersion: z.literal("v1", 'must be "v1".').default("v1"),
    kind: z.literal("Pod", 'must be "Pod".').default("Pod"),
    metadata: z.looseObject(
      { name: z.string(NOT_A_POD).regex(/^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/, "must be a DNS label.") },
      NOT_A_POD,
    ),
    spec: z.custom<Record<string, unknown>>(isRecord, NOT_A_POD),
  },
  NOT_A_POD,
);

export type StaticPod = z.output<typeof staticPod>;

export const staticPods: z.ZodType<StaticPod[]> = z
  .array(staticPod, "must be a list of Pod objects.")
  .refine((pods) => new Set(pods.map((pod) => pod.metadata.name)).size === pods.length, "lists the same name twice.")
  .transform((pods) => pods.toSorted((a, b) => (a.metadata.name < b.metadata.name ? -1 : 1)));

export interface Limits {
  readonly cpus?: number;
  /** In bytes. */
  readonly memory?: number;
}
