// The lab has no kindest/node. This one has the same programs and images as ours, held as kind's own image holds them.
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { archiveOf } from "../../provider/engine/base/archive.js";
import { findEngine } from "../../provider/engine/drivers/docker/engine.js";
import { imagesFor } from "../../provider/engine/drivers/docker/node-image.js";
import { downloadBinaries, pauseImageIn } from "../../provider/engine/node/release.js";
import { containerd } from "../../provider/engine/node/runtimes/containerd.js";
import { downloadImages } from "../../provider/engine/sources/images.js";
import { resolveSources } from "../../provider/engine/spec/sources.js";
import { ContainerHost } from "../../provider/engine/transport/container-host.js";
import { execute, writeFiles } from "../../provider/engine/transport/host.js";
import { quietOperation } from "../../tests/support/operation.js";
import { KUBERNETES_VERSION as version } from "../../tests/support/programs.js";

const script = (name: string) => ({
  path: `/usr/local/bin/${name}`,
  content: readFileSync(fileURLToPath(new URL(`kind-node/${name}`, import.meta.url)), "utf8"),
  mode: 0o755,
});

/** Our base image has to be on the engine. Returns the new one's name. */
export async function buildKindImage(): Promise<string> {
  const operation = quietOperation({ env: process.env, signal: AbortSignal.timeout(900_000) });
  const { signal } = operation;
  const [engine, sources] = await Promise.all([findEngine(process.env), resolveSources({}, operation)]);
  const release = { version, sources, architecture: engine.architecture, proxyAndCa: {} };
  const builder = await engine.api.createContainer({
    Image: imagesFor(release).base,
    Entrypoint: ["sleep", "infinity"],
    HostConfig: { Privileged: true, NetworkMode: "none" },
  });
  try {
    await builder.start();
    const host = new ContainerHost(engine, "kind's image", builder.id);
    const runtime = { path: "/containerd.tar.gz", content: await containerd.download(undefined, release, operation) };
    await writeFiles(
      host,
      [...(await downloadBinaries(release, operation)), runtime, script("fit-out"), script("entrypoint")],
      signal,
    );
    const list = ["kubeadm", "config", "images", "list", `--kubernetes-version=v${version}`];
    const names = (await execute(host, list, { signal })).trim().split("\n");
    const stdin = archiveOf(await downloadImages(names, release, operation));
    await execute(host, ["fit-out", pauseImageIn(names), `${sources.images["docker.io"]}`], { signal, stdin });
    const changes = ['ENTRYPOINT ["entrypoint"]', "ENV container=docker", "STOPSIGNAL SIGRTMIN+3"].join("\n");
    await engine.streams.getContainer(builder.id).commit({ repo: "stand-in/kind", tag: version, changes });
    return `stand-in/kind:${version}`;
  } finally {
    await builder.remove({ force: true });
  }
}
