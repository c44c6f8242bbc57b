// Which hosts are reached with no proxy.
import { isIP } from "node:net";
import ipaddr from "ipaddr.js";

const bare = (host: string): string => host.toLowerCase().replace(/^\[|\]$|\.$/g, "");

function covers(entry: string, host: string, port: number | undefined): boolean {
  if (ipaddr.isValidCIDR(entry)) {
    const [range, address] = [ipaddr.parseCIDR(entry), isIP(host) ? ipaddr.process(host) : undefined];
    return address?.kind() === range[0].kind() && address.match(range);
  }
  const [, name = entry, only] = (!isIP(entry) && /^(.*):(\d+)$/.exec(entry)) || [];
  if (only && Number(only) !== port) return false;
  if (name === "*") return true;
  const domain = bare(name).replace(/^\*?\./, "");
  if (isIP(host)) return isIP(domain) !== 0 && `${ipaddr.process(domain)}` === `${ipaddr.process(host)}`;
  return host === domain || host.endsWith(`.${domain}`);
}

/** A name stands for itself and all under it, with or without a leading "." or "*.". Names are not resolved. */
export const bypasses = (noProxy: readonly string[], host: string, port?: number): boolean =>
  noProxy.some((entry) => covers(entry.trim(), bare(host), port));

export function isOnLoopback(url: string): boolean {
  const whole = url.includes("://") ? url : `http://${url}`;
  return URL.canParse(whole) && bypasses(["localhost", "127.0.0.0/8", "::1"], new URL(whole).hostname);
}
