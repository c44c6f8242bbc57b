// Stands in for the internet: a real registry, the release site and the Debian archive, in their own layouts.
import { once } from "node:events";
import { createReadStream, existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { basename, join, posix } from "node:path";
import { pipeline } from "node:stream";
import { sha256Of } from "../../provider/engine/base/fingerprint.js";
import { waitFor } from "../../provider/engine/base/waiting.js";
import { toYaml } from "../../provider/engine/base/yaml.js";
import { DEFAULT_CONTAINERD } from "../../provider/engine/node/runtimes/containerd.js";
import { startDaemon, stopDaemon } from "../support/daemon.js";
import { KUBERNETES_VERSION, programsOfVersion } from "../support/programs.js";
import { waitOptions } from "../support/waiting.js";
import { builtPart, type Parts } from "./build.js";
import { mirroredImages, pushImages } from "./images.js";
import { FILES_PORT, MIRROR, ownBuilds, REGISTRY, REGISTRY_BACKEND, runFile, VERSIONS } from "./layout.js";
import { serveRegistryFront } from "./registry-front.js";

export const sourcesFile = runFile("sources.yaml");

const STABLE = new Map([
  ["/release/stable.txt", KUBERNETES_VERSION],
  ...VERSIONS.map((version) => [`/release/stable-${version.replace(/\.\d+$/, "")}.txt`, version] as const),
]);

/** Debian's containerd 2 is served as the release that nodes ask for. */
const CONTAINERD = `/github/containerd/containerd/releases/download/v${DEFAULT_CONTAINERD}/containerd-static-${DEFAULT_CONTAINERD}-linux-amd64.tar.gz`;

const digestOf = (file: string) => ({ text: sha256Of(readFileSync(file)) });

function contentAt(path: string, parts: Parts): { text?: string; file?: string } {
  if (STABLE.has(path)) return { text: `v${STABLE.get(path)}` };
  if (path.startsWith("/debian/")) return { file: join(parts.debian, "archive", path.slice("/debian".length)) };
  if (path.startsWith("/cloud/"))
    return { file: join(builtPart("cloud-image") ?? "/none", path.slice("/cloud".length)) };
  const blob = /^\/blobs\/((\w\w)\w+)$/.exec(path);
  if (blob) return { file: join(parts.layers, "registry/docker/registry/v2/blobs/sha256", blob[2], blob[1], "data") };
  const containerd = join(parts.containerd, "release.tar.gz");
  if (path.startsWith(CONTAINERD)) return path === CONTAINERD ? { file: containerd } : digestOf(containerd);
  if (/^\/(crio|github)\//.test(path)) return { file: join(ownBuilds() ?? "/none", path) };
  const [, version, name, digest] = /^\/release\/v(.+)\/bin\/linux\/amd64\/(kube\w+)(\.sha256)?$/.exec(path) ?? [];
  const file = VERSIONS.includes(version) && join(programsOfVersion(version), name);
  if (!file || !existsSync(file)) return {};
  return digest ? digestOf(file) : { file };
}

function serveFiles(parts: Parts) {
  return createServer((request, response) => {
    const { text, file } = contentAt(posix.normalize(decodeURIComponent(request.url ?? "")), parts);
    const found = file ? statSync(file, { throwIfNoEntry: false }) : undefined;
    if (!file || !found?.isFile()) return response.writeHead(text ? 200 : 404).end(text);
    pipeline(createReadStream(file), response.writeHead(200, { "content-length": found.size }), () => undefined);
  }).listen(FILES_PORT, "0.0.0.0");
}

/** Returns the function that stops the mirror. */
export async function startMirror(parts: Parts) {
  const storage = join(parts.layers, "registry");
  const settings = {
    version: "0.1",
    storage: { filesystem: { rootdirectory: storage } },
    http: { addr: REGISTRY_BACKEND },
  };
  writeFileSync(runFile("registry.yaml"), toYaml(settings));
  const argv = [join(parts.programs, "bin/docker-registry"), "serve", runFile("registry.yaml")];
  const registry = startDaemon(argv, runFile("registry.log"));
  const servers = [serveFiles(parts), serveRegistryFront()];
  await Promise.all(servers.map((server) => once(server, "listening")));
  await waitFor("the registry", waitOptions(), () => fetch(`http://${REGISTRY_BACKEND}/v2/`).then(() => undefined));

  const receipt = join(storage, basename(parts.debian));
  const images = mirroredImages();
  if (!existsSync(receipt) || readFileSync(receipt, "utf8") !== images.join()) {
    console.error("Filling the lab's registry");
    await pushImages(images, parts);
    writeFileSync(receipt, images.join());
  }

  const sources = {
    releases: `http://${MIRROR}:${FILES_PORT}/release`,
    packages: `http://${MIRROR}:${FILES_PORT}/debian`,
    ...Object.fromEntries(["crio", "github"].map((name) => [name, `http://${MIRROR}:${FILES_PORT}/${name}`])),
    vmImages: `http://${MIRROR}:${FILES_PORT}/cloud`,
    images: { "registry.k8s.io": `http://${REGISTRY}`, "docker.io": `http://${REGISTRY}` },
    baseImage: `${REGISTRY}/library/debian:trixie-slim`,
  };
  writeFileSync(sourcesFile, toYaml(sources));
  return async () => {
    for (const server of servers) server.close().closeAllConnections();
    await stopDaemon(registry);
  };
}
