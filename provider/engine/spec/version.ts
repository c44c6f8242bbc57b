import semver from "semver";
import { z } from "zod";
import { InputError } from "../base/errors.js";
import { property, section } from "./properties.js";
import { flag } from "./scalars.js";
import { isSupported, minorOf, SUPPORTED_VERSIONS } from "./supported-versions.js";

/** Its minor version is supported upstream until June 2027. */
export const DEFAULT_VERSION = "1.36.5";

export const isExact = (version: string): boolean => semver.valid(version) !== null;

/** Whether its kubeadm takes patches of CoreDNS. */
export const canPatchDns = (version: string): boolean => minorOf(version) >= 31;

function problemWith(version: string): string | undefined {
  if (version === "stable") return undefined;
  const exact = semver.valid(/^\d+\.\d+$/.test(version) ? `${version}.0` : version);
  if (!exact || version.includes("+")) return `"${version}" is not a version. Write "1.36.5", "1.36" or "stable".`;
  return isSupported(exact) ? undefined : `${version} is not supported. Choose ${SUPPORTED_VERSIONS}.`;
}

/** Why a cluster cannot go from one exact version to another. Nothing overrides this. */
export const versionChangeProblem = (from: string, to: string): string | undefined =>
  semver.lt(to, from) ? `${from} cannot be downgraded to ${to}.` : undefined;

/** The minor versions that an upgrade passes through on its way, since kubeadm skips none. */
export const minorsBetween = (from: string, to: string): string[] =>
  Array.from({ length: minorOf(to) - minorOf(from) - 1 }, (_, index) => `1.${minorOf(from) + 1 + index}`);

const bare = (version: string): string => version.trim().toLowerCase().replace(/^v/, "");

export const kubernetesVersion: z.ZodType<string> = z
  .string({ error: 'must be a string, in quotes: as a number, 1.30 would arrive as 1.3. Write "1.30".' })
  .transform(bare)
  .superRefine((version, context) => {
    const problem = problemWith(version);
    if (problem) context.addIssue(problem);
  });

/** Checks what a release site gave for `desired`. */
export function checkSupported(answer: string, desired: string): string {
  const version = bare(answer);
  const problem = isExact(version) ? problemWith(version) : "the release site's answer is not a version.";
  if (problem) throw new InputError([`kubernetesVersion: for "${desired}", ${problem}`]);
  return version;
}

export const upgradeSchema = section({
  force: property(flag.default(false), {
    about: "Upgrades without checking health and feature gates first.",
    change: "no effect alone",
  }),
  allowPrerelease: property(flag.default(false), {
    about: "Allows a version such as `1.35.0-rc.1`.",
    change: "no effect alone",
  }),
  etcd: property(flag.default(true), { about: "Upgrades etcd along with Kubernetes.", change: "no effect alone" }),
});
