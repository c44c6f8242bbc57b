import { messageOf } from "../../base/errors.js";
import type { Operation } from "../../base/operation.js";
import { withDeadline } from "../../base/waiting.js";
import { checkPlatform } from "../../drivers/index.js";
import { type Finding, failedCheck } from "../../drivers/management.js";
import { defaultDigestUrl } from "../../node/runtimes/containerd.js";
import { fetchText } from "../../sources/download.js";
import { DownloadError } from "../../sources/http.js";
import { locationsOf } from "../../sources/images.js";
import { OWN_ARCHITECTURE } from "../../sources/releases.js";
import { resolveSources } from "../../spec/sources.js";

const ANSWER_SECONDS = 15;
const DEBIAN = "http://deb.debian.org/debian";

async function checkSource(check: string, url: string, operation: Operation): Promise<Finding> {
  try {
    const ask = (signal: AbortSignal): Promise<string> =>
      fetchText(url, { ...operation, signal }, { isOptional: true });
    await withDeadline(operation.signal, ANSWER_SECONDS, `no answer in ${ANSWER_SECONDS} s`, ask);
  } catch (error) {
    // A registry that asks for a token is there.
    const wantsToken = error instanceof DownloadError && error.response?.status === 401 && url.endsWith("/v2/");
    const fix = `Check your network connection, or set ${check} to a mirror in the file that LOCALCLUSTER_SOURCES names.`;
    const reason = messageOf(error);
    if (!wantsToken) return failedCheck(check, reason.includes(url) ? reason : `${url}: ${reason}`, fix);
  }
  return { check, result: "ok", found: url };
}

export async function runChecks(operation: Operation): Promise<Finding[]> {
  const sources = await resolveSources({}, operation);
  const [pause] = locationsOf("registry.k8s.io/pause:latest", sources);
  const findings = await Promise.all([
    checkPlatform(sources, operation),
    checkSource("sources.releases", `${sources.releases}/stable.txt`, operation),
    checkSource("sources.images", `${pause?.registry}/v2/`, operation),
    checkSource("sources.packages", `${sources.packages ?? DEBIAN}/dists/trixie/InRelease`, operation),
    checkSource("sources.github", defaultDigestUrl({ sources, architecture: OWN_ARCHITECTURE }), operation),
  ]);
  return findings.flat();
}
