import { existsSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";

/** A path as a user writes it: from the project's folder, or with `~` from the home folder. */
export const userPath = (path: string, projectDirectory: string): string =>
  resolve(projectDirectory, path.replace(/^~(?=[\\/]|$)/, homedir));

export const isFile = (path: string): boolean => existsSync(path) && statSync(path).isFile();

/** The folder of the Pulumi project that `directory` is in. */
export function projectAround(directory: string): string | undefined {
  if (["yaml", "yml", "json"].some((ending) => isFile(join(directory, `Pulumi.${ending}`)))) return directory;
  return dirname(directory) === directory ? undefined : projectAround(dirname(directory));
}
