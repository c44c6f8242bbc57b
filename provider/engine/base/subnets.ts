import ipaddr from "ipaddr.js";

export type Family = "ipv4" | "ipv6";

export const familyOf = (addressOrSubnet: string): Family => (addressOrSubnet.includes(":") ? "ipv6" : "ipv4");

export const prefixOf = (subnet: string): number => ipaddr.parseCIDR(subnet)[1];

export const hostAndPort = (host: string, port: number): string =>
  familyOf(host) === "ipv6" ? `[${host}]:${port}` : `${host}:${port}`;

/** Without the brackets that a URL puts around an IPv6 address. */
export const hostOf = (url: URL): string => url.hostname.replace(/^\[|\]$/g, "");

/** Of an HTTP or HTTPS URL, which leaves out its scheme's usual port. */
export const portOf = (url: URL): number => Number(url.port || (url.protocol === "https:" ? 443 : 80));

const bitsOf = (subnet: string): number => (familyOf(subnet) === "ipv6" ? 128 : 32);

/** The subnet that holds just this address. */
export const asSubnet = (address: string): string => `${address}/${bitsOf(address)}`;

const asNumber = (address: string): bigint =>
  BigInt(`0x${Buffer.from(ipaddr.parse(address).toByteArray()).toString("hex")}`);

const asAddress = (value: bigint, bits: number): string =>
  ipaddr.fromByteArray([...Buffer.from(value.toString(16).padStart(bits / 4, "0"), "hex")]).toString();

const sizeOf = (subnet: string): bigint => 1n << BigInt(bitsOf(subnet) - prefixOf(subnet));

/** The address that is `offset` after the first of `subnet`. */
export function addressAt(subnet: string, offset: number | bigint): string {
  const given = asNumber(subnet.replace(/\/.*/, ""));
  return asAddress(given - (given % sizeOf(subnet)) + BigInt(offset), bitsOf(subnet));
}

/** From `first` to `last`, but no more than `most`. */
export function addressesBetween(first: string, last: string, most: number): string[] {
  const length = Math.min(Number(asNumber(last) - asNumber(first)) + 1, most);
  return Array.from({ length }, (_, index) => asAddress(asNumber(first) + BigInt(index), bitsOf(first)));
}

export const addressesWithin = (subnet: string, most: number): string[] =>
  addressesBetween(addressAt(subnet, 0), addressAt(subnet, sizeOf(subnet) - 1n), most);

export function overlap(a: string, b: string): boolean {
  if (familyOf(a) !== familyOf(b)) return false;
  const [first, firstPrefix] = ipaddr.parseCIDR(a);
  const [second, secondPrefix] = ipaddr.parseCIDR(b);
  return first.match(second, Math.min(firstPrefix, secondPrefix));
}

/** `count` subnets of the same size, starting with `first`. */
export function subnetsFrom(first: string, count: number): string[] {
  return Array.from({ length: count }, (_, at) => `${addressAt(first, sizeOf(first) * BigInt(at))}/${prefixOf(first)}`);
}
