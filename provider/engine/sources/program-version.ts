import { execFile } from "node:child_process";
import { statSync } from "node:fs";
import { promisify } from "node:util";
import { InputError, messageOf } from "../base/errors.js";
import { memoize } from "../base/memoize.js";

/** Of one of Kubernetes' programs in `sources.programs`. */
export const versionOfProgram = memoize(
  async (path: string): Promise<string | undefined> => {
    const { stdout } = await promisify(execFile)(path, ["--version"]).catch((error: unknown) => {
      throw new InputError([`sources.programs: ${path} cannot be run here: ${messageOf(error)}`]);
    });
    return /v(\d+\.\d+\.\d+(-(alpha|beta|rc)\.\d+)?)/.exec(stdout)?.[1];
  },
  // The user may put another version in its place.
  (path) => [path, statSync(path).ctimeMs].join(),
);
