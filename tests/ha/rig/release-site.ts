// Where the rig's upgrades download from. Only kubeadm is real: no kubelet may run on this machine.
import { execFileSync } from "node:child_process";
import { createReadStream } from "node:fs";
import { join } from "node:path";
import { listImagesArgs } from "../../../provider/engine/node/release.js";
import { digestOf } from "../../../provider/engine/sources/download.js";
import { OWN_ARCHITECTURE } from "../../../provider/engine/sources/releases.js";
import { serveRoutes } from "../../support/file-server.js";
import { programsOfVersion } from "../../support/programs.js";
import { publishImage, sha256Of } from "../../support/upstream.js";

const NO_PROGRAM = "#!/bin/sh\nexit 1\n";

export async function serveRelease(version: string) {
  const [folder, kubeadm] = [`/v${version}/bin/linux/${OWN_ARCHITECTURE}`, join(programsOfVersion(version), "kubeadm")];
  const routes = {
    [`${folder}/kubeadm`]: (_, response) => createReadStream(kubeadm).pipe(response),
    [`${folder}/kubeadm.sha256`]: async (_, response) => response.end(await digestOf(kubeadm)),
  };
  for (const name of ["kubelet", "kubectl"]) {
    Object.assign(routes, { [`${folder}/${name}`]: NO_PROGRAM, [`${folder}/${name}.sha256`]: sha256Of(NO_PROGRAM) });
  }
  const images = `${execFileSync(kubeadm, listImagesArgs(version))}`;
  for (const [, repository, tag] of images.matchAll(/^[^/]+\/(.+):(.+)$/gm)) publishImage(routes, repository, tag);
  const { url, close } = await serveRoutes(routes);
  return { sources: { releases: url, images: { "registry.k8s.io": url } }, close };
}
