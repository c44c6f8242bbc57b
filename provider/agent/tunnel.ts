// Carries pods' packets in VXLAN to the nodes that share no link with this one.

import { createHash } from "node:crypto";
import { attempt, batch, ip, loadChain, run } from "./commands.js";
import { VXLAN_PORT } from "./contract.js";
import { isIpv6 } from "./objects.js";
import type { Route } from "./pod-network.js";

export const TUNNEL = "lc-vxlan";
const CHAIN = "LOCALCLUSTER-TUNNEL";

export const tunnelOverhead = (address: string): number => (isIpv6(address) ? 70 : 50);

/** Every node works out the others', so none has to be announced. */
const macOf = (address: string): string =>
  `02${createHash("sha256").update(address).digest("hex").slice(0, 10).replace(/../g, ":$&")}`;

/** The first address of a range, which no pod gets. */
export const endOf = (range: string): string => range.replace(/\/.*/, "");

export function isOffLink({ node }: Route): boolean {
  const { stdout } = attempt("ip", ["route", "get", node]);
  return stdout.includes(" via ");
}

/** VXLAN has no authentication, so only nodes may send it. */
function acceptOnlyFrom(address: string, peers: readonly string[]): void {
  const rules = [...peers.map((peer) => `-s ${peer} -j RETURN`), `-p udp --dport ${VXLAN_PORT} -j DROP`];
  const text = ["*raw", `:${CHAIN} - [0:0]`, ...rules.map((rule) => `-A ${CHAIN} ${rule}`), "COMMIT\n"].join("\n");
  loadChain(isIpv6(address), text, ["raw", "PREROUTING", CHAIN], "--insert");
}

/** Leaves the tunnel leading to the nodes of `routes`, or with none, takes it away. */
export function setTunnel(address: string, ranges: readonly string[], routes: readonly Route[], mtu: number): void {
  const exists = ip<{ ifname: string }>("link", "show").some(({ ifname }) => ifname === TUNNEL);
  if (routes.length === 0) return void (exists && run("ip", ["link", "delete", TUNNEL]));
  acceptOnlyFrom(address, [...new Set(routes.map(({ node }) => node))]);
  const kind = ["type", "vxlan", "id", "1", "local", address, "dstport", `${VXLAN_PORT}`, "nolearning"];
  if (!exists) run("ip", ["link", "add", TUNNEL, "address", macOf(address), "mtu", `${mtu}`, ...kind]);
  batch("ip", [
    `link set ${TUNNEL} up`,
    // The node's own traffic then has a source that the answer finds through the tunnel.
    ...ranges.map((range) => `address replace ${endOf(range)} dev ${TUNNEL}${isIpv6(range) ? " nodad" : ""}`),
    ...routes.map(
      ({ range, node }) => `neigh replace ${endOf(range)} lladdr ${macOf(node)} dev ${TUNNEL} nud permanent`,
    ),
  ]);
  batch(
    "bridge",
    routes.map(({ node }) => `fdb replace ${macOf(node)} dev ${TUNNEL} dst ${node}`),
  );
}
