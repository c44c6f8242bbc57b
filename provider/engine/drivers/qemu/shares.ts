// Folders of this machine in a guest. They go by 9p, which unlike virtiofs needs no daemon and works on macOS.
import { existsSync, statSync } from "node:fs";
import { PermanentError } from "../../base/errors.js";
import { fingerprint } from "../../base/fingerprint.js";
import type { Mount } from "../../spec/mounts.js";
import { missingSourceProblems } from "../mounts.js";

/** Each takes a slot on the guest's PCI bus. */
const MAX_MOUNTS = 20;

export const tagOf = ({ nodePath }: Mount): string => `share-${fingerprint(nodePath)}`;

/** For a mount whose `hostPath` is absolute. */
export function shareProblems(mount: Mount): string[] {
  const { hostPath, propagation } = mount;
  if (!existsSync(hostPath)) return missingSourceProblems(mount);
  if (!statSync(hostPath).isDirectory())
    return [`mounts: ${hostPath} is a file, and a VM can only share folders. Mount its folder.`];
  if (propagation !== "Bidirectional") return [];
  return [
    `mounts: a VM cannot pass mounts under ${hostPath} back to this machine. Take out propagation: "Bidirectional".`,
  ];
}

export function requireShareable(mounts: readonly Mount[]): void {
  const problems = mounts.flatMap(shareProblems);
  if (mounts.length > MAX_MOUNTS)
    problems.push(`mounts: a VM takes at most ${MAX_MOUNTS}. Mount a folder that holds several.`);
  if (problems.length > 0) throw new PermanentError(problems.join("\n"));
}

const asField = (path: string): string =>
  path.replace(/[ \t\n\r\\]/g, (character) => `\\${character.charCodeAt(0).toString(8).padStart(3, "0")}`);

/** In the form of fstab, with a folder before those inside it. */
export function mountTable(mounts: readonly Mount[]): string {
  const rows = mounts
    .toSorted((a, b) => a.nodePath.length - b.nodePath.length)
    .map((mount) => {
      // Without this much caching, a program cannot map a shared file for writing.
      const options = ["trans=virtio", "version=9p2000.L", "msize=262144", "cache=mmap", "X-mount.mkdir"];
      return [tagOf(mount), asField(mount.nodePath), "9p", [mount.readOnly ? "ro" : "rw", ...options].join(","), 0, 0];
    });
  return rows.map((row) => `${row.join(" ")}\n`).join("");
}
