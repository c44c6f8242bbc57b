// Which hosts are reached with no proxy.
import { isIP } from "node:net";
import ipaddr from "ipaddr.js";
import { portOf } from "../base/subnets.js";

const bare = (host: string): string => host.toLowerCase().replace(/^\[|\]$|\.$/g, "");
const withoutWildcard = (entry: string): string => entry.replace(/^\*?\./, "");

function covers(entry: string, host: string, port: number | undefined): boolean {
  if (ipaddr.isValidCIDR(entry)) {
    const [range, address] = [ipaddr.parseCIDR(entry), isIP(host) ? ipaddr.process(host) : undefined];
    return address?.kind() === range[0].kind() && address.match(range);
  }
  const [, name = entry, only] = (!isIP(entry) && /^(.*):(\d+)$/.exec(entry)) || [];
  if (only && Number(only) !== port) return false;
  if (name === "*") return true;
  const domain = withoutWildcard(bare(name));
  if (isIP(host)) return isIP(domain) !== 0 && `${ipaddr.process(domain)}` === `${ipaddr.process(host)}`;
  return host === domain || host.endsWith(`.${domain}`);
}

/** A name stands for itself and all under it, with or without a leading "." or "*.". Names are not resolved. */
export const bypasses = (noProxy: readonly string[], host: string, port?: number): boolean =>
  noProxy.some((entry) => covers(entry.trim(), bare(host), port));

export const bypassesUrl = (noProxy: readonly string[], url: URL): boolean =>
  bypasses(noProxy, url.hostname, portOf(url));

/**
 * The value of no_proxy for other programs. curl takes "*" only alone and "*." never, and to Go a leading dot leaves
 * out the domain itself. `own` are added as they are.
 */
export const noProxyVariable = (noProxy: readonly string[], own: readonly string[]): string =>
  noProxy.includes("*") ? "*" : [...new Set([...noProxy.map(withoutWildcard), ...own])].join(",");

export function isOnLoopback(url: string): boolean {
  const withScheme = url.includes("://") ? url : `http://${url}`;
  return URL.canParse(withScheme) && bypasses(["localhost", "127.0.0.0/8", "::1"], new URL(withScheme).hostname);
}
