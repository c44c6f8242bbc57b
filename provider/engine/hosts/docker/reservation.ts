// Takes a name, a port and subnets for a new cluster, by making its network.
import { randomInt } from "node:crypto";
import type Docker from "dockerode";
import { messageOf, PermanentError } from "../../errors.js";
import { withLock } from "../../lock.js";
import { bindFailure, localSubnets } from "../../machine-network.js";
import type { Operation } from "../../operation.js";
import type { ClusterSpec } from "../../spec/cluster.js";
import { chooseSubnets } from "../../subnet-choice.js";
import type { Engine } from "./engine.js";
import { createNetwork, type NetworkIdentity, networkName } from "./network.js";
import { LABELS, Owned } from "./owned.js";
import { remoteHostOf } from "./transport.js";

export interface Claim {
  readonly clusterId: string;
  readonly name: string;
  /** Tells this resource's own leftovers from another stack's cluster. */
  readonly owner: string;
  readonly spec: Pick<ClusterSpec, "networking" | "apiServer">;
}

// Below the NodePort range, and the ranges from which systems give out ports for outgoing connections.
const PORTS = [20_000, 30_000] as const;
const PORT_TRIES = 50;

/** A network with our own mark and no node is what a run leaves that was killed before Pulumi recorded it. */
async function claimName(engine: Engine, { name, owner }: Claim): Promise<void> {
  const existing = (await engine.api.listNetworks()).find(({ Name }) => Name === networkName({ name }));
  if (!existing) return;
  const leftover = new Owned(engine, existing.Labels?.[LABELS.clusterId] ?? "");
  if (existing.Labels?.[LABELS.owner] !== owner || (await leftover.volumes()).length > 0) {
    throw new PermanentError(
      `name: this engine has a cluster called "${name}" that this resource does not own. ` +
        "Choose another name, or destroy the stack that made it.",
    );
  }
  await leftover.removeAll();
}

async function choosePort(engine: Engine, networks: Docker.NetworkInspectInfo[], { spec }: Claim): Promise<number> {
  const { listenAddress, port: wanted } = spec.apiServer;
  const remote = remoteHostOf(engine.record);
  if (remote && /^(127\.|::1?$|0\.0\.0\.0$)/.test(listenAddress)) {
    throw new PermanentError(
      `apiServer.listenAddress: the engine is on ${remote}, where ${listenAddress} cannot be reached from here. ` +
        "Set it to that machine's IP address.",
    );
  }
  const containers = await engine.api.listContainers();
  const holderOf = async (port: number): Promise<string | undefined> => {
    const cluster = networks.find(({ Labels }) => Labels?.[LABELS.port] === `${port}`);
    if (cluster) return `the cluster "${cluster.Labels?.[LABELS.cluster]}"`;
    const container = containers.find(({ Ports }) =>
      Ports?.some((each) => each.PublicPort === port && each.Type === "tcp"),
    );
    if (container) return `the container "${container.Names[0]?.slice(1)}"`;
    const failure = remote ? undefined : await bindFailure(listenAddress, port);
    if (failure === "EADDRNOTAVAIL") {
      throw new PermanentError(
        `apiServer.listenAddress: this machine has no address ${listenAddress}. Choose one that it has.`,
      );
    }
    return failure === "EADDRINUSE" ? "another program on this machine" : undefined;
  };

  let holder: string | undefined;
  const candidates = wanted ? [wanted] : Array.from({ length: PORT_TRIES }, () => randomInt(...PORTS));
  for (const port of candidates) {
    holder = await holderOf(port);
    if (!holder) return port;
  }
  throw new PermanentError(
    `apiServer.port: port ${candidates.at(-1)} is in use by ${holder}. Stop that, or choose another port.`,
  );
}

export function reserve(engine: Engine, claim: Claim, operation: Operation): Promise<NetworkIdentity> {
  // Held for a few calls only. Between machines that share an engine, the engine's own refusals decide.
  return withLock("new-clusters", operation, async () => {
    await claimName(engine, claim);
    const networks = await engine.api.listNetworks();
    const subnets = chooseSubnets(claim.spec.networking, {
      networks: networks.flatMap(({ Name, IPAM }) =>
        (IPAM?.Config ?? []).flatMap(({ Subnet }) => (Subnet ? [{ name: Name, subnet: Subnet }] : [])),
      ),
      routes: localSubnets(),
      otherClusters: networks.flatMap(({ Labels }) => Labels?.[LABELS.subnets]?.split(",") ?? []),
    });
    const { clusterId, name } = claim;
    const reserved = { clusterId, name, ...subnets, port: await choosePort(engine, networks, claim) };
    await createNetwork(engine, reserved, claim.owner).catch((error: unknown) => {
      const advice = "Run the command again, or set networking.nodeSubnet to a subnet that the engine does not use.";
      throw new PermanentError(`The engine refused the network ${networkName(claim)}: ${messageOf(error)}\n${advice}`);
    });
    return reserved;
  });
}
