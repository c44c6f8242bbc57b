// Fills the mirror's registry, under the names and in the form that upstream registries use.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { gzip } from "node:zlib";
import { ingress } from "../../provider/engine/addons/catalog/ingress.js";
import { KUBERNETES_VERSION, programsOfVersion } from "../support/programs.js";
import type { Parts } from "./build.js";
import { REGISTRY_BACKEND, VERSIONS } from "./layout.js";

const OCI = "application/vnd.oci.image";
/** Nothing runs these. An amd64 runtime would also take the first. */
const OTHER_ARCHITECTURES = ["386", "arm64"];
const EMPTY_TAR = Buffer.alloc(1024);
const PATH = "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";
const STARTS: Record<string, object> = {
  pause: { Entrypoint: ["/bin/pause"], User: "65535:65535" },
  coredns: { Entrypoint: ["/bin/start-coredns"], User: "65532:65532" },
  traefik: { Entrypoint: ["/bin/traefik"] },
  busybox: { Cmd: ["sh"] },
  debian: { Cmd: ["bash"] },
};

const digestOf = (bytes: Buffer) => `sha256:${createHash("sha256").update(bytes).digest("hex")}`;
const json = (value: object) => Buffer.from(JSON.stringify(value));

async function send(method: string, url: string, mediaType: string, body?: Buffer) {
  const response = await fetch(url, { method, body, headers: { "content-type": mediaType } });
  if (!response.ok) throw new Error(`${method} ${url}: ${await response.text()}`);
  return response;
}

async function push(image: string, layerFiles: string[], start: object | undefined) {
  const [repository, tag] = image.split(":");
  const base = `http://${REGISTRY_BACKEND}/v2/${repository}`;
  const describe = (type: string, bytes: Buffer) => ({
    mediaType: `${OCI}.${type}`,
    digest: digestOf(bytes),
    size: bytes.length,
  });
  async function blob(type: string, bytes: Buffer) {
    const upload = (await send("POST", `${base}/blobs/uploads/`, "text/plain")).headers.get("location");
    await send("PUT", `${upload}&digest=${digestOf(bytes)}`, "application/octet-stream", bytes);
    return describe(type, bytes);
  }
  async function manifest(type: string, fields: object, reference?: string) {
    const bytes = json({ schemaVersion: 2, mediaType: `${OCI}.${type}`, ...fields });
    await send("PUT", `${base}/manifests/${reference ?? digestOf(bytes)}`, `${OCI}.${type}`, bytes);
    return describe(type, bytes);
  }

  async function imageFor(architecture: string, tars: Buffer[]) {
    const [platform, rootfs] = [
      { os: "linux", architecture },
      { type: "layers", diff_ids: tars.map(digestOf) },
    ];
    const config = await blob("config.v1+json", json({ ...platform, rootfs, config: { Env: [PATH], ...start } }));
    const layers = [];
    for (const tar of tars) layers.push(await blob("layer.v1.tar+gzip", await promisify(gzip)(tar, { level: 1 })));
    return { ...(await manifest("manifest.v1+json", { config, layers })), platform };
  }

  const manifests = [];
  for (const architecture of OTHER_ARCHITECTURES) manifests.push(await imageFor(architecture, [EMPTY_TAR]));
  manifests.push(
    await imageFor(
      "amd64",
      layerFiles.map((file) => readFileSync(file)),
    ),
  );
  await manifest("index.v1+json", { manifests }, tag);
}

function imagesOf(version: string) {
  const list = ["config", "images", "list", `--kubernetes-version=v${version}`];
  const listed = `${execFileSync(join(programsOfVersion(version), "kubeadm"), list, { stdio: "pipe" })}`;
  return listed.trim().replaceAll("registry.k8s.io/", "").split("\n");
}

/** conda-forge's Traefik is served under whichever tag the catalog asks for. */
const traefik = () => `${JSON.stringify(ingress.render({}, KUBERNETES_VERSION)).match(/library\/traefik:[^"]+/)}`;

export const mirroredImages = () => [
  ...new Set([...VERSIONS.flatMap(imagesOf), "library/debian:trixie-slim", "library/busybox:latest", traefik()]),
];

export async function pushImages(images: string[], parts: Parts) {
  for (const image of images) {
    const name = image.replace(/.*\/|:.*/g, "");
    const file = `${name.startsWith("kube-") ? image.replace(":", "-") : name}.tar`;
    const layers = ["base.tar", file, "tidy.tar"].map((each) => join(parts.layers, each));
    await push(image, name === "debian" ? [join(parts.debian, "layer.tar")] : layers, STARTS[name]);
  }
}
