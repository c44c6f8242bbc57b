import semver from "semver";
import { z } from "zod";
import { isRecord } from "../base/unknown.js";
import { asDocument, type Fields } from "./documents.js";
import { property, section } from "./properties.js";
import { oneOf, text } from "./scalars.js";

export const RUNTIME_NAMES = ["containerd", "cri-o", "docker"] as const;
export type RuntimeName = (typeof RUNTIME_NAMES)[number];

const change = "rolling";

/** The system's limit on a socket's path, less the ending that containerd adds for a second one. */
const socket = text
  .transform((value) => value.replace(/^unix:\/\//, ""))
  .pipe(
    z
      .string()
      .regex(/^(\/[\w.-]+)+$/, 'must be an absolute path, such as "/run/cri.sock".')
      .max(96, "must be at most 96 characters."),
  );

export const runtimeOptionsSchema = section({
  version: property(
    text
      .transform((value) => value.replace(/^v/, ""))
      .refine((value) => semver.valid(value) !== null, 'must be an exact version, such as "2.1.4".')
      .optional(),
    {
      about: "A release of containerd, CRI-O or cri-dockerd to download.",
      default: "one that supports the Kubernetes version; a node keeps its containerd",
      change,
    },
  ),
  cgroupDriver: property(oneOf(["systemd", "cgroupfs"]).optional(), {
    about: "`systemd` or `cgroupfs`, for the runtime and the kubelet alike. A change restarts the pods.",
    default: "`systemd`",
    change,
  }),
  socket: property(socket.optional(), {
    about: "The path of the runtime's CRI socket.",
    default: "see [runtimes](runtimes.md)",
    change,
  }),
  config: property(
    z.preprocess(asDocument, z.custom<Fields>(isRecord, "must be an object, or its YAML or JSON.")).optional(),
    { about: "Fields to merge into the runtime's own configuration file.", change },
  ),
});

export interface RuntimeChoice extends z.output<typeof runtimeOptionsSchema> {
  readonly name: RuntimeName;
}
