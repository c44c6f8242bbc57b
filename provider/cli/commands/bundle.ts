import { bundles, UsageError } from "../../engine/index.js";
import { findProgram } from "../pulumi-preview.js";
import { megabytes, type Terminal } from "../terminal.js";

interface Options extends Pick<bundles.BundleRequest, "distribution" | "kubeadmImages"> {
  readonly stack?: string;
  readonly arch?: bundles.BundleRequest["architecture"];
  readonly image?: string[];
  readonly withoutImage?: string[];
  readonly kubernetesVersion?: string[];
}

export async function bundle(terminal: Terminal, file: string | undefined, options: Options): Promise<void> {
  const { stack, kubernetesVersion: kubernetesVersions, distribution, kubeadmImages } = options;
  if (stack && kubernetesVersions)
    throw new UsageError("Give --stack or --kubernetes-version, not both: --kubernetes-version reads no program.");
  const request = {
    file,
    program: kubernetesVersions ? undefined : findProgram(terminal.projectDirectory, stack),
    kubernetesVersions,
    architecture: options.arch,
    distribution,
    images: options.image,
    withoutImages: options.withoutImage,
    kubeadmImages,
  };
  const { path, bytes } = await bundles.create(request, terminal);
  terminal.print(`Wrote ${path} (${megabytes(bytes)} MB).`);
}
