import { PermanentError } from "../base/errors.js";
import { DownloadError } from "./http.js";

/** Adds to a failed download's message the setting that names a mirror for it. */
export async function withMirrorHint<T>(setting: string, download: Promise<T>): Promise<T> {
  try {
    return await download;
  } catch (error) {
    if (!(error instanceof DownloadError)) throw error;
    throw new PermanentError(`${error.message}\nCheck the connection, or set ${setting} to a mirror that has it.`, {
      cause: error,
    });
  }
}
