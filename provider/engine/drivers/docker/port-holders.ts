import { InputError, PermanentError } from "../../base/errors.js";
import type { Operation } from "../../base/operation.js";
import { bindFailure } from "../../base/ports.js";
import type { HostPortRequest } from "../../spec/cluster.js";
import { type Binding, collide } from "../../spec/ports.js";
import { inUse, type PortHolders } from "../api-port.js";
import type { DriverTarget } from "../factory.js";
import { remoteHostOf } from "./connection.js";
import type { Engine } from "./engine.js";
import { clustersOn } from "./network.js";
import { ownAttachment } from "./own-container.js";
import { LABELS } from "./owned.js";
import { engineIfRunning } from "./reconnect.js";

/** The sidecars of the cluster `own` do not count: they make way. */
export async function portHolders(engine: Engine, own?: string): Promise<PortHolders> {
  const [networks, containers] = await Promise.all([engine.api.listNetworks(), engine.api.listContainers()]);
  return async (claim) => {
    const cluster = clustersOn(networks).find(({ listenAddress, port }) =>
      collide(claim, { listenAddress, hostPort: port, protocol: "tcp" }),
    );
    if (cluster) return `the API of the cluster "${cluster.name}"`;
    const holders = containers.filter(({ Ports }) =>
      Ports?.some(({ IP, PublicPort, Type }) =>
        collide(claim, { listenAddress: IP ?? "", hostPort: PublicPort, protocol: Type as Binding["protocol"] }),
      ),
    );
    const other = holders.find(({ Labels }) => !own || Labels[LABELS.cluster] !== own);
    if (other) return `the container "${other.Names[0]?.slice(1)}"`;
    if (holders.length > 0 || remoteHostOf(engine.record) || ownAttachment(containers)) return undefined;
    const failure = await bindFailure(claim);
    if (failure === "EADDRNOTAVAIL") {
      const property = claim.property.replace("apiServer.port", "apiServer.listenAddress");
      const problem = `${property}: this machine has no address ${claim.listenAddress}. Choose one that it has.`;
      throw new InputError([problem]);
    }
    return failure === "EADDRINUSE" ? "another program on this machine" : undefined;
  };
}

export async function checkPorts(
  claims: readonly HostPortRequest[],
  own: string,
  target: DriverTarget,
  { env }: Operation,
): Promise<void> {
  const engine = await engineIfRunning(target, env);
  if (!engine) return;
  const holderOf = await portHolders(engine, own);
  const problems: string[] = [];
  for (const claim of claims) {
    const holder = await holderOf(claim);
    if (holder) problems.push(inUse(claim, holder));
  }
  if (problems.length > 0) throw new InputError(problems);
}

/** Another program can take a port between our look and the engine's. */
export function explainingPorts<T>(property: string, start: Promise<T>): Promise<T> {
  return start.catch((error: unknown) => {
    if (!/already (allocated|in use)|ports are not available|cannot assign requested/i.test(`${error}`)) throw error;
    throw new PermanentError(`${property}: the engine cannot bind the port. Free it, and run the command again.`, {
      cause: error,
    });
  });
}
