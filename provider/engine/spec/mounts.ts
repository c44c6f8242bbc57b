import { posix } from "node:path";
import { z } from "zod";
import { MOUNT_KEYS_OF_OTHERS } from "./other-tools.js";
import { section } from "./properties.js";
import { hidesNodeFiles, KUBELET_LOGINS } from "./reserved.js";
import { flag, keyedSet, oneOf } from "./scalars.js";

/** The colon of a Windows drive belongs to the first path. */
const SHORT_FORM = /^(?<hostPath>(?:[A-Za-z]:[\\/])?[^:]*):(?<nodePath>\/[^:]*)(?::(?<mode>ro|rw))?$/;

function fromShortForm(value: unknown, context: z.core.$RefinementCtx): unknown {
  if (typeof value !== "string") return value;
  const groups = SHORT_FORM.exec(value.trim())?.groups;
  if (!groups)
    context.addIssue('must be like "./src:/src" or "./src:/src:ro". For a path with a colon, use an object.');
  return { hostPath: groups?.hostPath, nodePath: groups?.nodePath, readOnly: groups?.mode === "ro" };
}

const path = z.string("must be a path.").regex(/^[^\0]+$/, "must be a path.");

const nodePath = path
  .regex(/^\//, 'must be an absolute path, such as "/src".')
  .transform((value) => posix.resolve(value))
  .refine((value) => value !== KUBELET_LOGINS, { error: "is written for you. Use registries.auth.", abort: true })
  .refine((value) => !hidesNodeFiles(value), "would hide files that the node needs. Choose another folder.");

const mount = z.preprocess(
  fromShortForm,
  section(
    {
      hostPath: path,
      nodePath,
      readOnly: flag.default(false),
      propagation: oneOf(["None", "HostToContainer", "Bidirectional"]).default("None"),
    },
    { misplaced: MOUNT_KEYS_OF_OTHERS },
  ),
);

export type Mount = z.output<typeof mount>;

export const mounts: z.ZodType<Mount[]> = keyedSet(mount, '["./src:/src"]', (each) => each.nodePath);
