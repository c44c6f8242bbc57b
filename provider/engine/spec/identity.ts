import type { Credentials } from "../../agent/contract.js";
import type { ProxySettings } from "../base/outbound.js";
import { addressAt, familyOf, hostAndPort } from "../base/subnets.js";
import { type DriverName, hasNodes, traitsOf } from "./drivers.js";
import type { HostKeyPins, Machine } from "./machine.js";
import { familiesOf, type NetworkingSpec } from "./networking.js";
import type { KeyPair } from "./user-files.js";

export const API_PORT = 6443;

export interface Address {
  readonly host: string;
  readonly port: number;
}

export interface EngineAddress {
  /** In the form of `DOCKER_HOST`. */
  readonly host: string;
  /** The folder of ca.pem, cert.pem and key.pem, when the engine speaks TLS. */
  readonly tls?: { readonly directory: string; readonly verify: boolean };
}

/** The engine that a cluster was made on. */
export interface EngineRecord extends EngineAddress {
  readonly id: string;
  readonly isRootless?: boolean;
}

/** What a cluster on the user's own machines has in place of a network and a load balancer. */
export interface MachinesIdentity {
  /** The API as the user reaches it, and as nodes do. */
  readonly api: Address;
  readonly internalApi: Address;
  readonly virtualIp?: string;
  readonly endpoint?: string;
  /** Those that it was made with, for a `destroy` after a creation that Pulumi did not record. */
  readonly first: readonly Machine[];
  readonly hostKeys: HostKeyPins;
  /** Encrypts the inventory of logins that control planes keep for other resources. No machine is given it. */
  readonly rosterKey: string;
}

/** All that stays the same for as long as a cluster exists. It is stored in stacks' states: add to it, never rename. */
export interface Identity extends Pick<NetworkingSpec, "dnsDomain" | "ipFamily" | "cni"> {
  readonly clusterId: string;
  readonly name: string;
  readonly driver: DriverName;
  /** For nodes that are containers. */
  readonly engine?: EngineRecord;
  readonly machines?: MachinesIdentity;
  /** For a control plane of plain processes: where on the user's machine its folder is. */
  readonly directory?: string;
  /** The environment's at creation. It serves while the program names none. */
  readonly proxy?: ProxySettings;
  /** IPv4 first. There is always an IPv4 one, through which ports are published. The user's own machines have none. */
  readonly nodeSubnet: string[];
  readonly podSubnet: string[];
  readonly serviceSubnet: string[];
  readonly listenAddress: string;
  readonly port: number;
  /** For a cluster that was created from a container of its engine: the engine's machine, as that reaches it. */
  readonly gateway?: string;
  /** The endpoints of an etcd that is not ours. */
  readonly externalEtcd?: string[];
  /** Its certificate is followed by those of its issuers, if it has any. */
  readonly ca: KeyPair;
  /** Encrypts Secrets in etcd. It is there before that is turned on, so that every API server can read them. */
  readonly secretsKey: string;
  readonly admin: KeyPair;
}

/** All of it but the keys and the engine. The cluster's network carries this as a label. */
export type PublicIdentity = Omit<Identity, "driver" | "engine" | "proxy" | "ca" | "admin" | "secretsKey">;

/** Each host has a slot, which fixes its address in every family. The engine's router has the first address. */
export const API_SLOT = 2;
export const FIRST_NODE_SLOT = 10;
export const FIRST_BALANCER_SLOT = 110;
/** From here on the engine gives out addresses itself. */
export const FIRST_FREE_SLOT = 224;

// The engine hands other containers IPv6 addresses from the bottom of the subnet.
const IPV6_OFFSET = 0x1000;

export const addressIn = (subnet: string, slot: number): string =>
  addressAt(subnet, familyOf(subnet) === "ipv6" ? IPV6_OFFSET + slot : slot);

/** A host's addresses as Kubernetes knows them, the primary first. */
export function addressesOf({ nodeSubnet, ipFamily }: Identity, slot: number): [string, ...string[]] {
  const used = nodeSubnet.filter((subnet) => familiesOf(ipFamily).includes(familyOf(subnet)));
  return used.map((subnet) => addressIn(subnet, slot)) as [string, ...string[]];
}

/** Where pods reach their node's resolver. Every node holds this address itself. */
export const resolverAddress = ({ ipFamily }: Identity): string =>
  ipFamily === "ipv6" ? "fd6c:6f63::53" : "169.254.53.53";

export const contextName = ({ name }: PublicIdentity): string => `localcluster-${name}`;

/** The API, as nodes reach it. With no load balancer, there is one control plane. */
export function internalEndpoint(identity: Identity): Address {
  const { driver, machines, listenAddress, port } = identity;
  if (!hasNodes(driver)) return { host: listenAddress, port };
  const slot = traitsOf(driver).hasLoadBalancer ? API_SLOT : FIRST_NODE_SLOT;
  return machines?.internalApi ?? { host: addressesOf(identity, slot)[0], port: API_PORT };
}

export const internalAuthority = (identity: Identity): string =>
  hostAndPort(internalEndpoint(identity).host, internalEndpoint(identity).port);

export const reachableAddress = ({ listenAddress, machines, gateway }: PublicIdentity): string =>
  machines?.api.host ?? gateway ?? { "0.0.0.0": "127.0.0.1", "::": "::1" }[listenAddress] ?? listenAddress;

/** The API, as the user reaches it. */
export const endpoint = (identity: PublicIdentity): string =>
  `https://${hostAndPort(reachableAddress(identity), identity.machines?.api.port ?? identity.port)}`;

export const adminConnection = (identity: Identity): Credentials => ({
  server: endpoint(identity),
  ca: identity.ca.cert,
  ...identity.admin,
});
