import type { Operation } from "../base/operation.js";
import { downloadVerified, fetchText } from "./download.js";
import { withMirrorHint } from "./mirror-hint.js";

/** Downloads a file whose digest stands beside it, unless `known` is given. `setting` names the site's mirror. */
export function downloadArchive(
  url: string,
  setting: string,
  operation: Operation,
  { known, label = url.replace(/.*\//, "") }: { known?: string; label?: string } = {},
): Promise<string> {
  async function download(): Promise<string> {
    const [sha256 = ""] = (known ?? (await fetchText(`${url}.sha256sum`, operation))).trim().split(/\s/);
    return downloadVerified({ url, sha256, label }, operation);
  }
  return withMirrorHint(setting, download());
}
