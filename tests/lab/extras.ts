// The parts that only some runs need. They are built before the lab starts, as nothing can be fetched from inside it.
import { basename } from "node:path";
import { globSync } from "tinyglobby";
import { root } from "../../scripts/run.js";
import { buildCloudImage, buildDisk, buildKind } from "./build.js";

export const EXTRAS = {
  baredisk: () => buildDisk("bare"),
  podmandisk: () => buildDisk("podman"),
  "cloud-image": buildCloudImage,
  kind: buildKind,
};
export type Extra = keyof typeof EXTRAS;

const OF_SUITE: Record<string, Extra> = {
  firewall: "baredisk",
  machines: "baredisk",
  released: "baredisk",
  runtimes: "baredisk",
  "virtual-ip": "baredisk",
  podman: "podmandisk",
  qemu: "cloud-image",
};

/** What the suites among mocha's arguments need. */
export function extrasOfSuites(args: string[]): Extra[] {
  const suites = globSync(args, { cwd: root }).map((file) => basename(file, ".e2e.ts"));
  return [...new Set(suites.flatMap((suite) => OF_SUITE[suite] ?? []))];
}
