import { isIPv6 } from "node:net";
import { isDeepStrictEqual } from "node:util";
import { containsUnknown, UNKNOWN, valueAt } from "../base/unknown.js";
import { clusterSchema } from "./cluster.js";
import { impliedDriver, traitsOf } from "./drivers.js";
import type { Identity } from "./identity.js";
import { type Property, propertiesOf } from "./properties.js";
import { type KeyPair, readCertificates } from "./user-files.js";

type IdentityChange = Property & { readonly isKnown: boolean };

/** Of an argument that also holds credentials, which may change. */
const DECISIVE: Record<string, string> = { "etcd.external": "endpoints", "security.certificateAuthority": "cert" };

/** One spelling of a host and its port, whatever its case, its form of IPv6, and any dot or slash at its end. */
function authorityOf(address: string): string {
  const url = `tcp://${(isIPv6(address) ? `[${address}]` : address).replace(/^https:\/\//, "").toLowerCase()}`;
  if (!URL.canParse(url)) return address;
  const { hostname, port } = new URL(url);
  return `${hostname.replace(/\.$/, "")}:${port}`;
}

function areSameAddresses(...both: [desired: unknown, actual: string | readonly string[] | undefined]): boolean {
  const [desired, actual] = both.map((each) => new Set([each ?? []].flat().map(String).map(authorityOf)));
  return isDeepStrictEqual(desired, actual);
}

function isUnchanged(
  { name, path }: Property,
  desired: unknown,
  identity: Identity,
  projectDirectory: string,
): boolean {
  if (name === "etcd.external") return areSameAddresses(valueAt(desired, ["endpoints"]), identity.externalEtcd);
  if (name === "driver")
    return desired === undefined ? traitsOf(identity.driver).hostType === "container" : desired === identity.driver;
  if (name === "apiServer.virtualIp") return areSameAddresses(desired, identity.machines?.virtualIp);
  if (name === "apiServer.endpoint") return areSameAddresses(desired, identity.machines?.endpoint);
  if (desired === undefined) return true;
  if (name === "apiServer.listenAddress") return areSameAddresses(desired, identity.listenAddress);
  if (name === "security.certificateAuthority") {
    return readCertificates((desired as KeyPair).cert, `${name}.cert`, projectDirectory) === identity.ca.cert;
  }
  const actual = valueAt(identity, path.slice(-1));
  // A subnet may be given for one IP family, and chosen for the other.
  return Array.isArray(desired)
    ? desired.every((subnet) => (actual as unknown[]).includes(subnet))
    : desired === actual;
}

/** While the list of control planes is unknown, it is taken to be of the same kind. */
function driverImpliedBy(args: unknown, { driver }: Identity): string | undefined {
  const ssh = valueAt(args, ["controlPlanes", 0, "ssh"]);
  const implied = impliedDriver([{ ssh: ssh !== undefined }]);
  return ssh === UNKNOWN && implied !== driver ? undefined : implied;
}

/**
 * The arguments that ask for something else than the cluster was made with. An argument that was left to us
 * asks for nothing, so leaving one out, or writing down what we chose, is no change.
 */
export function identityChanges(identity: Identity, args: unknown, projectDirectory: string): IdentityChange[] {
  return propertiesOf(clusterSchema).flatMap((property): IdentityChange[] => {
    const { name, path, change, schema } = property;
    if (!["replaces", "refused"].includes(change)) return [];
    const given = valueAt(args, path) ?? (name === "driver" ? driverImpliedBy(args, identity) : undefined);
    if (containsUnknown(valueAt(given, DECISIVE[name] ? [DECISIVE[name]] : [])))
      return [{ ...property, isKnown: false }];
    return isUnchanged(property, schema.safeParse(given).data, identity, projectDirectory)
      ? []
      : [{ ...property, isKnown: true }];
  });
}
