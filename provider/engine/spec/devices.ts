// The disks and GPUs of a node.
import { posix } from "node:path";
import { z } from "zod";
import { scalarText } from "./node-values.js";
import { section } from "./properties.js";
import { flag, keyedSet, setOf, text } from "./scalars.js";

/** The node's own records are kept here, and the system's files in the others. */
const NEEDED = ["/var/lib/localcluster/disks", "/var/lib/localcluster/record", "/var/lib/localcluster/machine"];
const SYSTEM = /^\/(bin|boot|dev|etc|lib|proc|run|sbin|sys|usr)(\/|$)/;

const disk = section({
  device: text.regex(/^\/dev(\/[\w.:+@=-]+)+$/, 'must be a block device, such as "/dev/sdb" or "/dev/disk/by-id/…".'),
  nodePath: text
    .regex(/^\/\P{Cc}*$/u, 'must be an absolute path, such as "/mnt/data" or "/var/lib/etcd".')
    .transform((value) => posix.resolve(value))
    .refine(
      (value) => !SYSTEM.test(value) && !NEEDED.some((needed) => `${needed}/`.startsWith(posix.join(value, "/"))),
      "would hide files that the machine needs. Choose another folder.",
    ),
});

export type Disk = z.output<typeof disk>;

export const disks: z.ZodType<Disk[]> = keyedSet(
  disk,
  '[{ device: "/dev/sdb", nodePath: "/mnt/data" }]',
  (each) => each.nodePath,
).refine((all) => new Set(all.map(({ device }) => device)).size === all.length, "lists the same device twice.");

const GPUS = 'must be "all", false, or a list of indexes or UUIDs, such as [0] or ["GPU-3a23c669"].';

const gpuIds = setOf(scalarText.refine((id) => /^(all|\d+(:\d+)?|(GPU|MIG)-[\w/-]+)$/.test(id), GPUS));

/** It comes out as a list, which is `["all"]` for all. */
export const gpus: z.ZodType<string[]> = z.preprocess(
  (value) => {
    const on = flag.safeParse(value).data;
    if (on !== undefined) return on ? ["all"] : [];
    return typeof value === "string" && /^\s*all\s*$/i.test(value) ? ["all"] : value;
  },
  z.array(z.unknown(), GPUS).pipe(gpuIds as z.ZodType<string[], unknown[]>),
);
