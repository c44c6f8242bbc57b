// The service on each node. A change that fails is tried again when the watch starts over.
import { getServers } from "node:dns";
import { readFileSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { type AgentConfig, type AgentSettings, SETTINGS_NAME } from "./contract.js";
import { relayDns } from "./dns-relay.js";
import { applyNetwork, type NodeNetwork } from "./host-network.js";
import { addressesOf, type NodeObject, routesFor } from "./pod-network.js";
import { watch } from "./watch.js";

const config = JSON.parse(readFileSync(process.argv[2] ?? "", "utf8")) as AgentConfig;
const { signal } = new AbortController();

let nodes: NodeObject[] = [];
let settings: AgentSettings = { nonMasqueradeCidrs: [] };
let applied: NodeNetwork | undefined;

function converge(): void {
  const self = nodes.find((node) => node.metadata.name === config.nodeName);
  const [address] = self ? addressesOf(self) : [];
  if (!self?.spec.podCIDRs || !address) return;
  const wanted = {
    address,
    ranges: self.spec.podCIDRs,
    routes: routesFor(config.nodeName, nodes),
    exempt: [...config.clusterSubnets, ...settings.nonMasqueradeCidrs],
  };
  if (isDeepStrictEqual(wanted, applied)) return;
  applyNetwork(wanted);
  applied = wanted;
}

relayDns({ host: config.resolverAddress, port: 53 }, { host: getServers()[0] ?? "127.0.0.1", port: 53 }, signal);

if (config.podNetwork) {
  const settingsPath = `/api/v1/namespaces/kube-system/configmaps?fieldSelector=metadata.name%3D${SETTINGS_NAME}`;
  await Promise.all([
    watch<NodeObject>(config, "/api/v1/nodes", signal, (all) => {
      nodes = all;
      converge();
    }),
    watch<{ metadata: { name: string }; data: { settings: string } }>(config, settingsPath, signal, ([found]) => {
      if (found) settings = JSON.parse(found.data.settings) as AgentSettings;
      converge();
    }),
  ]);
}
