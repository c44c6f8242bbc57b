// Mounts whose sources are on the user's machine.
import { existsSync, realpathSync } from "node:fs";
import { userPath } from "../base/user-path.js";
import type { Mount } from "../spec/mounts.js";

/** With absolute sources. */
export function locateLocalMounts(mounts: readonly Mount[], projectDirectory: string): Mount[] {
  return mounts.map((mount) => {
    const path = userPath(mount.hostPath, projectDirectory);
    // A desktop engine shares folders by their real paths.
    return { ...mount, hostPath: existsSync(path) ? realpathSync(path) : path };
  });
}

export const missingSourceProblems = ({ hostPath }: Mount): string[] =>
  existsSync(hostPath) ? [] : [`mounts: ${hostPath} does not exist. Make it, or correct the path.`];
