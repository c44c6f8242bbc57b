import ipaddr from "ipaddr.js";

export type Family = "ipv4" | "ipv6";

export const familyOf = (addressOrSubnet: string): Family => (addressOrSubnet.includes(":") ? "ipv6" : "ipv4");

export const prefixOf = (subnet: string): number => ipaddr.parseCIDR(subnet)[1];

export const hostAndPort = (host: string, port: number): string =>
  familyOf(host) === "ipv6" ? `[${host}]:${port}` : `${host}:${port}`;

/** Without the brackets that a URL puts around an IPv6 address. */
export const hostOf = (url: URL): string => url.hostname.replace(/^\[|\]$/g, "");

const bitsOf = (subnet: string): number => (familyOf(subnet) === "ipv6" ? 128 : 32);

/** The address that lies `offset` after the first of `subnet`. */
export function addressAt(subnet: string, offset: number | bigint): string {
  const [address, prefix] = ipaddr.parseCIDR(subnet);
  const hostBits = BigInt(bitsOf(subnet) - prefix);
  const given = BigInt(`0x${Buffer.from(address.toByteArray()).toString("hex")}`);
  const value = ((given >> hostBits) << hostBits) + BigInt(offset);
  return ipaddr.fromByteArray([...Buffer.from(value.toString(16).padStart(bitsOf(subnet) / 4, "0"), "hex")]).toString();
}

export function overlap(a: string, b: string): boolean {
  if (familyOf(a) !== familyOf(b)) return false;
  const [first, firstPrefix] = ipaddr.parseCIDR(a);
  const [second, secondPrefix] = ipaddr.parseCIDR(b);
  return first.match(second, Math.min(firstPrefix, secondPrefix));
}

/** `count` subnets of the same size, starting with `first`. */
export function subnetsFrom(first: string, count: number): string[] {
  const prefix = prefixOf(first);
  const size = 1n << BigInt(bitsOf(first) - prefix);
  return Array.from({ length: count }, (_, index) => `${addressAt(first, size * BigInt(index))}/${prefix}`);
}
