// A cluster's beginning and its end.
import { randomBytes } from "node:crypto";
import { findEngine, reconnect } from "../hosts/docker/engine.js";
import { Owned } from "../hosts/docker/owned.js";
import { reserve } from "../hosts/docker/reservation.js";
import { contextName, endpoint, type Identity } from "../identity.js";
import { renderKubeconfig } from "../kubeadm/kubeconfig.js";
import { withLock } from "../lock.js";
import type { Operation } from "../operation.js";
import type { ClusterSpec } from "../spec/cluster.js";
import { readAuthority } from "../user-files.js";
import { inheritanceFrom } from "./snapshots/origin.js";

type Whereabouts = Pick<Identity, "clusterId" | "engine">;

/** Reserves a name, a port and subnets on the engine, and makes the keys. */
export async function createIdentity(
  spec: ClusterSpec,
  name: string,
  owner: string,
  operation: Operation,
): Promise<Identity> {
  const [engine, { createAuthority, issueAdmin }] = await Promise.all([
    findEngine(operation.env),
    import("../kubeadm/certificates.js"),
  ]);
  const inherited = spec.restoreFrom ? await inheritanceFrom(spec.restoreFrom, operation) : undefined;
  const { certificateAuthority } = spec.security;
  const ca = certificateAuthority
    ? readAuthority(certificateAuthority, operation.projectDirectory)
    : await createAuthority();
  const keys = {
    ca,
    admin: await issueAdmin(ca),
    secretsKey: inherited?.secretsKey ?? randomBytes(32).toString("base64"),
  };
  const networking = { ...spec.networking, ...inherited?.networking };
  const application = { clusterId: randomBytes(8).toString("hex"), name, owner, spec: { ...spec, networking } };
  return { ...(await reserve(engine, application, operation)), engine: engine.record, ...keys };
}

export const kubeconfigOf = (identity: Identity): string =>
  renderKubeconfig(contextName(identity), endpoint(identity), identity.ca.cert, identity.admin);

const ownedBy = async ({ clusterId, engine }: Whereabouts, { env }: Operation): Promise<Owned> =>
  new Owned(await reconnect(engine, env), clusterId);

export async function hasHosts(cluster: Whereabouts, operation: Operation): Promise<boolean> {
  return (await (await ownedBy(cluster, operation)).nodeVolumes()).length > 0;
}

export async function removeHosts(cluster: Whereabouts, operation: Operation): Promise<void> {
  const owned = await ownedBy(cluster, operation);
  await withLock(cluster.clusterId, operation, () => owned.removeHosts());
}

/** Also sweeps what a failed or killed creation has left. */
export async function removeEverything(cluster: Whereabouts, operation: Operation): Promise<void> {
  const owned = await ownedBy(cluster, operation);
  await withLock(cluster.clusterId, operation, () => owned.removeAll());
}
