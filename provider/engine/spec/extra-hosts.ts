import { isIP } from "node:net";
import { z } from "zod";
import { isRecord } from "../base/unknown.js";
import { MACHINE_NAME } from "./drivers.js";
import { isDnsName } from "./scalars.js";

/** Docker's word for the address of the engine's machine. */
export const HOST_GATEWAY = "host-gateway";
const MAX_ENTRIES = 1000;

/** A line of a hosts file. */
export interface HostEntry {
  readonly address: string;
  readonly name: string;
}

/** A list is as in Compose: `name=address`, or `name:address`. */
function pairsIn(value: unknown): [name: string, address: unknown][] | undefined {
  if (isRecord(value))
    return Object.entries(value).flatMap(([name, addresses]) =>
      [addresses ?? []].flat().map((each): [string, unknown] => [name, each]),
    );
  if (!Array.isArray(value) || !value.every((line) => typeof line === "string")) return undefined;
  return value.map((line) => {
    const [name = "", address] = line.split(/[=:](.*)/s);
    return [name, address];
  });
}

function problemWith({ name, address }: HostEntry): string | undefined {
  if (name.includes("*")) return "is a wildcard, which a hosts file cannot have. List each name.";
  if (!isDnsName(name)) return 'is not a host name. Write the name first, as in { "db.test": "192.0.2.7" }.';
  if (name === "localhost" || name === MACHINE_NAME) return "is set for you. Choose another name.";
  const isAddress = address === HOST_GATEWAY || (isIP(address) && !address.includes("%"));
  return isAddress ? undefined : `needs an IP address, or "${HOST_GATEWAY}".`;
}

/** Sorted, so that another order or form is no change. */
export const extraHosts: z.ZodType<HostEntry[]> = z.unknown().transform((value, context) => {
  const pairs = pairsIn(value);
  if (!pairs || pairs.length > MAX_ENTRIES) {
    context.addIssue(`must map up to ${MAX_ENTRIES} names to addresses, such as { "db.test": "192.0.2.7" }.`);
    return z.NEVER;
  }
  const byLine = new Map<string, HostEntry>();
  for (const [given, address] of pairs) {
    const entry = {
      name: given.trim().toLowerCase().replace(/\.$/, ""),
      address: (typeof address === "string" ? address : "")
        .trim()
        .toLowerCase()
        .replace(/^\[(.*)\]$/, "$1"),
    };
    const problem = problemWith(entry);
    if (problem) context.addIssue(`${JSON.stringify(given)} ${problem}`);
    byLine.set(`${entry.name} ${entry.address}`, entry);
  }
  return [...byLine].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, entry]) => entry);
});
