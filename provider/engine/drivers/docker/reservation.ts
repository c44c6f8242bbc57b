// Takes a name, a port and subnets for a new cluster, by making its network.
import { messageOf, NoEngineError, PermanentError } from "../../base/errors.js";
import { withLock } from "../../base/lock.js";
import type { Operation } from "../../base/operation.js";
import { chooseApiPort } from "../api-port.js";
import type { DriverTarget, Reservation, ReservationRequest } from "../factory.js";
import { localSubnets } from "../local-network.js";
import { chooseSubnets } from "../subnet-choice.js";
import { remoteHostOf } from "./connection.js";
import type { EngineKind } from "./discovery.js";
import { type Engine, findEngine } from "./engine.js";
import { clustersOn, createNetwork, networkName } from "./network.js";
import { gatewayFor } from "./own-container.js";
import { LABELS, Owned } from "./owned.js";
import { portHolders } from "./port-holders.js";
import { engineIfRunning } from "./reconnect.js";
import { requireCgroups } from "./requirements.js";

const WITHOUT_ENGINE = 'For a control plane alone, which needs no engine but runs no pod, set driver: "process".';

/** A run that was killed before Pulumi recorded it leaves a network with our owner label, and no node. */
async function claimName(engine: Engine, { name, owner }: ReservationRequest): Promise<void> {
  const existing = (await engine.api.listNetworks()).find(({ Name }) => Name === networkName({ name }));
  if (!existing) return;
  const leftover = new Owned(engine, existing.Labels?.[LABELS.clusterId] ?? "");
  if (existing.Labels?.[LABELS.owner] !== owner || (await leftover.volumes()).length > 0) {
    throw new PermanentError(
      `name: this engine has a cluster called "${name}" that this resource does not own. ` +
        `Choose another name, destroy the stack that made it, or delete it with \`localcluster gc ${name} --yes\`.`,
    );
  }
  await leftover.removeAll();
}

async function choosePort(engine: Engine, { spec }: ReservationRequest): Promise<number> {
  const { listenAddress } = spec.apiServer;
  const remote = remoteHostOf(engine.record);
  if (remote && /^(127\.|::1?$|0\.0\.0\.0$)/.test(listenAddress)) {
    throw new PermanentError(
      `apiServer.listenAddress: the engine is on ${remote}, where ${listenAddress} cannot be reached from here. ` +
        "Set it to that machine's IP address.",
    );
  }
  return chooseApiPort(spec, await portHolders(engine));
}

export async function checkRequirements(target: DriverTarget, { env }: Operation): Promise<void> {
  const engine = await engineIfRunning(target, env);
  if (engine) await requireCgroups(engine);
}

export async function reserve(request: ReservationRequest, operation: Operation): Promise<Reservation> {
  const { clusterId, name, spec } = request;
  const engine = await findEngine(operation.env, spec.driver as EngineKind | undefined).catch((error: unknown) => {
    throw error instanceof NoEngineError ? new NoEngineError(`${error.message} ${WITHOUT_ENGINE}`) : error;
  });
  await requireCgroups(engine);
  // Held for a few calls only. Between machines that share an engine, the engine's own refusals decide.
  return withLock("new-clusters", operation, async () => {
    await claimName(engine, request);
    const networks = await engine.api.listNetworks();
    const subnets = chooseSubnets(spec.networking, {
      networks: networks.flatMap(({ Name, IPAM }) =>
        (IPAM?.Config ?? []).flatMap(({ Subnet }) => (Subnet ? [{ name: Name, subnet: Subnet }] : [])),
      ),
      routes: localSubnets(),
      otherClusters: clustersOn(networks).flatMap(({ podSubnet, serviceSubnet }) => [...podSubnet, ...serviceSubnet]),
    });
    const { dnsDomain, ipFamily, cni } = spec.networking;
    const { listenAddress } = spec.apiServer;
    const gateway = await gatewayFor(engine, listenAddress, networks);
    const api = { listenAddress, port: await choosePort(engine, request), ...(gateway && { gateway }) };
    const externalEtcd = spec.etcd.external?.endpoints;
    const reserved = { clusterId, name, ...subnets, ...api, dnsDomain, ipFamily, cni, externalEtcd };
    await createNetwork(engine, reserved, request.owner).catch((cause: unknown) => {
      const problem = `The engine refused the network ${networkName(request)}: ${messageOf(cause)}`;
      const advice = "Run the command again, or set networking.nodeSubnet to a subnet that the engine does not use.";
      throw new PermanentError(`${problem}\n${advice}`, { cause });
    });
    return { ...reserved, driver: engine.kind, engine: engine.record };
  });
}
