// apt matches no_proxy against the end of a host's name, and knows no CIDR or port. So it is told the hosts themselves.

import type { Operation } from "../base/operation.js";
import { hostOf } from "../base/subnets.js";
import { bypassesUrl } from "../sources/no-proxy.js";
import type { Host } from "../transport/host.js";
import { PATHS } from "./paths.js";

const SOURCE_LISTS = [
  ...["sources.list", "sources.list.d", "mirrors"].map((name) => `/etc/apt/${name}`),
  "/etc/yum.repos.d",
  PATHS.vendorList,
];

/** Goes before a command that runs `install-packages`, and names the sources that `proxy.noProxy` covers. */
export async function withDirectHosts(
  host: Host,
  mirror: string | undefined,
  { outbound, signal }: Operation,
): Promise<string[]> {
  const noProxy = outbound?.proxy ? outbound.proxy.noProxy : [];
  if (noProxy.length === 0) return [];
  // No host has all of these, so the exit code says nothing.
  const { stdout } = await host.run(["grep", "-RhosE", "https?://[^/[:space:]]+", ...SOURCE_LISTS], { signal });
  const hosts = [mirror ?? "", ...stdout.split("\n")]
    .flatMap((text) => (URL.canParse(text) ? [new URL(text)] : []))
    .filter((url) => bypassesUrl(noProxy, url))
    .map(hostOf);
  return ["env", `DIRECT_HOSTS=${[...new Set(hosts)].join(",")}`];
}
