import { lchownSync, lstatSync, readdirSync, statSync } from "node:fs";
import { dirname, join } from "node:path";

/**
 * Under sudo, gives what we made at `paths` to the user who called it, with the folders on the way there.
 * It does so only inside a folder that is theirs.
 */
export function chownToSudoUser(paths: readonly string[], { SUDO_UID, SUDO_GID }: NodeJS.ProcessEnv): void {
  if (process.getuid?.() !== 0 || !Number(SUDO_UID)) return;
  const ownerOf = (path: string): number | undefined => lstatSync(path, { throwIfNoEntry: false })?.uid;
  for (const path of paths.filter((each) => ownerOf(each) !== undefined)) {
    const above: string[] = [];
    let folder = dirname(path);
    for (; ownerOf(folder) === 0 && folder !== dirname(folder); folder = dirname(folder)) above.push(folder);
    if (ownerOf(folder) !== Number(SUDO_UID)) continue;
    const within = statSync(path).isDirectory() ? readdirSync(path, { recursive: true, encoding: "utf8" }) : [];
    for (const each of [...above, path, ...within.map((name) => join(path, name))]) {
      if (ownerOf(each) === 0) lchownSync(each, Number(SUDO_UID), Number(SUDO_GID ?? SUDO_UID));
    }
  }
}
