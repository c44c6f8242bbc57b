import { homedir } from "node:os";
import { resolve } from "node:path";

/** A path as a user writes it: from the project's folder, or with `~` from the home folder. */
export const userPath = (path: string, projectDirectory: string): string =>
  resolve(projectDirectory, path.replace(/^~(?=[\\/]|$)/, homedir));
