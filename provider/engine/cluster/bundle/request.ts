import { UsageError } from "../../base/errors.js";
import type { Operation } from "../../base/operation.js";
import { DISTRIBUTIONS, type Distribution } from "../../sources/bundle/distributions.js";
import type { Architecture } from "../../sources/releases.js";
import { imageReference } from "../../spec/images.js";
import { kubernetesVersion } from "../../spec/version.js";

export interface PreviewedCluster {
  readonly name: string;
  /** As a preview shows them: a secret is "[secret]". */
  readonly args: Readonly<Record<string, unknown>>;
  /** The exact version that the program asks for, and the one that the stack has now. */
  readonly version?: string;
  readonly present?: string;
}

export interface Program {
  /** Relative paths in its arguments start here. */
  readonly directory: string;
  /** Has to run the program with the operation's `env`, which makes its addons record their own downloads. */
  preview(operation: Operation): Promise<PreviewedCluster[]>;
}

export interface BundleRequest {
  /** By default, the one that `sources.bundle` names, or else localcluster.bundle. */
  readonly file?: string;
  readonly program?: Program;
  /** With no program, a plain cluster of each of these. */
  readonly kubernetesVersions?: readonly string[];
  readonly architecture?: Architecture;
  readonly distribution: string;
  readonly images?: readonly string[];
  readonly withoutImages?: readonly string[];
  /** A file with what `kubeadm config images list` prints, for a machine that cannot run kubeadm. */
  readonly kubeadmImages?: string;
}

/** Returns the distribution that the request names. */
export function checkRequest(request: BundleRequest): Distribution {
  const distribution = new Map(Object.entries(DISTRIBUTIONS)).get(request.distribution);
  if (!distribution) throw new UsageError(`--distribution must be ${Object.keys(DISTRIBUTIONS).join(" or ")}.`);
  for (const [flag, schema, values = []] of [
    ["--image", imageReference, request.images],
    ["--without-image", imageReference, request.withoutImages],
    ["--kubernetes-version", kubernetesVersion, request.kubernetesVersions],
  ] as const) {
    const [problem] = values.flatMap((value) => schema.safeParse(value).error?.issues ?? []);
    if (problem) throw new UsageError(`${flag}: ${problem.message}`);
  }
  return distribution;
}
