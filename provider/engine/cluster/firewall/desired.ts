// What one resource knows of the firewalls of its cluster's machines. It holds for all rounds of a run.
import { addressesToApi } from "../../drivers/local-network.js";
import type { FirewallSettings } from "../../node/firewall-facts.js";
import type { Components } from "../../node/kubeadm/components.js";
import type { Identity } from "../../spec/identity.js";
import type { Firewall } from "../../spec/node-firewall.js";
import type { DesiredState } from "../desired-state.js";

export type Services = Pick<FirewallSettings, "nodePorts" | "usesIpvs">;

export const USUAL_SERVICES: Services = { nodePorts: "30000-32767", usesIpvs: false };

export interface DesiredFirewalls {
  readonly owner: string;
  /** The argument of each of its own nodes. */
  readonly nodes: Readonly<Record<string, Firewall>>;
  /** Only a `LocalCluster` knows. */
  readonly services?: Services;
  /** The user's machine, on its way to the API. The login shows another address when it goes through a jump host. */
  readonly ownAddresses: readonly string[];
  /** The user's load balancer, in front of the API. */
  readonly balancer: readonly string[];
}

/** The flag is `FIRST-LAST` or `FIRST+COUNT`. The API server refuses any other, and says why. */
function servicesOf({ flags, proxy }: Components): Services {
  const [, first, sign, second] =
    /^(\d+)([-+])(\d+)$/.exec(flags.apiServer["service-node-port-range"]?.at(-1)?.trim() ?? "") ?? [];
  const last = Number(second) + (sign === "+" ? Number(first) : 0);
  const isRange = Number(first) < last && last <= 65_535;
  return {
    nodePorts: isRange ? `${Number(first)}-${last}` : USUAL_SERVICES.nodePorts,
    usesIpvs: proxy?.config.mode === "ipvs",
  };
}

export async function desiredFirewalls(
  identity: Identity,
  { owner, nodes, components }: DesiredState,
): Promise<DesiredFirewalls> {
  const { api, own } = await addressesToApi(identity);
  return {
    owner,
    nodes: Object.fromEntries(nodes.map(({ name, firewall = true }) => [name, firewall])),
    services: components && servicesOf(components),
    ownAddresses: own,
    balancer: identity.machines?.endpoint ? api : [],
  };
}
