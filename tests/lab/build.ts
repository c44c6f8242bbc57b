// Builds each part of the lab once. A part's folder is named after all that went into it.
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import { fingerprint } from "../../provider/engine/base/fingerprint.js";
import * as packages from "../../provider/engine/node/packages.js";
import { run } from "../../scripts/run.js";
import {
  condaInstaller,
  EARLIER_VERSIONS,
  installPrograms,
  KUBERNETES_VERSION,
  onPath,
  programDirectory,
  programsOfVersion,
} from "../support/programs.js";
import { tinyproxy } from "../support/proxy-network.js";
import { isInLab, labCache, MIRROR, REGISTRY, VERSIONS } from "./layout.js";

export type Parts = Awaited<ReturnType<typeof buildLab>>;

const BUILD_TOOLS = "e2fsprogs openssh-client flex bison bc gcc libc6-dev make xz-utils libcap2-bin".split(" ");

export const recipe = (name: string) => fileURLToPath(new URL(`recipes/${name}`, import.meta.url));

/** Why this machine can run neither the lab nor the rig of plain processes, if it cannot. */
export function labObstacle() {
  if (process.platform !== "linux" || process.arch !== "x64" || !onPath("apt-get")) return "it needs Debian on x86-64";
  if (process.getuid?.() !== 0) return "it needs root";
  if (!condaInstaller()) return "it needs micromamba";
  return undefined;
}

async function installTools(names: string[]) {
  const isInstalled = (name: string) =>
    /^Status: install ok installed/m.test(`${spawnSync("dpkg", ["-s", name]).stdout}`);
  const missing = names.filter((name) => !isInstalled(name));
  if (missing.length === 0) return;
  const options = {
    stdio: ["ignore", "ignore", "inherit"],
    env: { ...process.env, DEBIAN_FRONTEND: "noninteractive" },
  };
  await run(["apt-get", "update", "-qq"], options as never);
  await run(["apt-get", "install", "-y", "-qq", "--no-install-recommends", ...missing], options as never);
}

/** The Debian archive that this machine is set up to use. */
function debianArchive() {
  const ask = () => `${execFileSync("apt-get", ["indextargets", "--format", "$(REPO_URI)", "Label: Debian"])}`;
  if (ask() === "") spawnSync("apt-get", ["update", "-qq"], { stdio: "ignore" });
  return ask().split("\n")[0];
}

async function part(name: string, args: string[] = [], otherFiles: string[] = [], script = name) {
  const texts = [script, ...otherFiles].map((file) => readFileSync(recipe(file), "utf8"));
  const directory = join(labCache, `${name}-${fingerprint([texts, args, KUBERNETES_VERSION])}`);
  if (existsSync(directory)) return directory;

  if (isInLab()) throw new Error(`The lab has no ${name}, and cannot fetch it. Start it again with --with=${name}.`);
  console.error(`Building the lab's ${name}`);
  mkdirSync(labCache, { recursive: true });
  for (const older of readdirSync(labCache).filter((each) => each.startsWith(`${name}-`))) {
    rmSync(join(labCache, older), { recursive: true });
  }
  const partial = join(labCache, `${basename(directory)}.partial`);
  mkdirSync(partial);
  const env = { ...process.env, DEBIAN_ARCHIVE: debianArchive() };
  await run([recipe(script), partial, ...args], { env, stdio: ["ignore", 2, 2] });
  renameSync(partial, directory);
  return directory;
}

/** The folder of Debian's etcd, HAProxy and registry. */
async function buildPrograms() {
  await installTools(["mmdebstrap", "iproute2", "curl"]);
  return part("programs");
}

/** Installs what the rig runs, and returns the folder of Debian's share of it. */
export async function installRig() {
  await installPrograms(["current", "1.33.4"]);
  return buildPrograms();
}

/** The folder of a part, if it has been built. */
export const builtPart = (name: string) =>
  readdirSync(labCache)
    .filter((each) => new RegExp(`^${name}-\\w+$`).test(each))
    .map((each) => join(labCache, each))[0];

export async function buildCloudImage() {
  await installTools(["qemu-system-x86", "qemu-utils", "fdisk"]);
  return part("cloud-image");
}

export const buildKind = () => part("kind");

const DISKS = {
  docker: ["docker.io", "docker-cli"],
  bare: [],
  podman: "podman aardvark-dns nftables uidmap passt dbus-user-session".split(" "),
};
export type DiskKind = keyof typeof DISKS;

export const buildDisk = (kind: DiskKind) => part(`${kind}disk`, [MIRROR, REGISTRY, ...DISKS[kind]], [], "disk");

/** All that the product may install. */
const MIRRORED = [
  ...packages.NODE_IMAGE_PACKAGES,
  ...[
    packages.MACHINE_PACKAGES,
    packages.VIRTUAL_IP_PACKAGES,
    packages.PACKAGED_CONTAINERD,
    ...Object.values(packages.RUNTIME_PACKAGES),
  ].flatMap(({ debian }) => debian.map((name) => name.replace("?", ""))),
  // What the programs of a CRI-O that is built by hand link to.
  ...["conmon", "crun"],
  // A bundle also takes the alternatives that apt might choose.
  ...["cdebconf", "netavark", "gpg-from-sq"],
];

export async function buildLab() {
  if (!existsSync(labCache) || !builtPart("kernel")) {
    console.error("The lab's first build takes up to 25 minutes on two cores, and keeps about 2 GB.");
  }
  await installPrograms(["current", "images", ...EARLIER_VERSIONS]);
  await installTools(BUILD_TOOLS);
  // Nothing can be fetched from inside the lab.
  tinyproxy();
  // One part at a time: a small machine must stay responsive.
  const programs = await buildPrograms();
  const releases = VERSIONS.flatMap((version) => [version, programsOfVersion(version)]);
  const layerSources = [join(programs, "root"), programDirectory("images"), ...releases];
  return {
    programs,
    layers: await part("layers", layerSources, ["pause.c", "start-coredns", "start-etcd"]),
    debian: await part("debian", MIRRORED),
    containerd: await part("containerd"),
    disk: await buildDisk("docker"),
    kernel: await part("kernel", [], ["kernel.options"]),
  };
}
