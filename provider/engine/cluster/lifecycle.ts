// A cluster's beginning and its end.
import { randomBytes } from "node:crypto";
import type { Reach } from "../spec/machine.js";
import { siteOf, type Whereabouts } from "../drivers/factory.js";
import { contextName, endpoint, type Identity } from "../spec/identity.js";
import { renderKubeconfig } from "../node/kubeadm/kubeconfig.js";
import { withLock } from "../base/lock.js";
import type { Operation } from "../base/operation.js";
import type { ClusterSpec } from "../spec/cluster.js";
import { askedDriver } from "../spec/drivers.js";
import { proxyInEnvironment } from "../spec/proxy.js";
import { readAuthority } from "../spec/user-files.js";
import { type Ending, guardCluster } from "./data-guard.js";
import { inheritanceFrom } from "./snapshots/restore-from.js";
import { listedMachines } from "./desired-state.js";

/** Reserves a name, an endpoint and subnets, and makes the keys. */
export async function createIdentity(
  spec: ClusterSpec,
  name: string,
  owner: string,
  operation: Operation,
): Promise<Identity> {
  const [site, { createAuthority, issueAdmin }] = await Promise.all([
    siteOf(askedDriver(spec)),
    import("../node/kubeadm/certificates.js"),
  ]);
  const inherited = spec.restoreFrom ? await inheritanceFrom(spec.restoreFrom, operation) : undefined;
  const { certificateAuthority } = spec.security;
  const ca = certificateAuthority
    ? readAuthority(certificateAuthority, operation.projectDirectory)
    : await createAuthority();
  const networking = { ...spec.networking, ...inherited?.networking };
  const { dnsDomain, ipFamily, cni } = networking;
  const fixed = {
    ...{ clusterId: randomBytes(8).toString("hex"), name, dnsDomain, ipFamily, cni, ca },
    externalEtcd: spec.etcd.external?.endpoints,
    proxy: spec.proxy === undefined ? proxyInEnvironment(operation.env) : undefined,
    admin: await issueAdmin(ca),
    secretsKey: inherited?.secretsKey ?? randomBytes(32).toString("base64"),
  };
  const application = {
    clusterId: fixed.clusterId,
    name,
    owner,
    spec: { ...spec, networking },
    machines: listedMachines(spec, name),
  };
  return { ...fixed, ...(await site.reserve(application, operation)) };
}

export const kubeconfigOf = (identity: Identity): string =>
  renderKubeconfig(contextName(identity), endpoint(identity), identity.ca.cert, identity.admin);

export const isLost = async (identity: Whereabouts, operation: Operation): Promise<boolean> =>
  (await siteOf(identity.driver)).isLost(identity, operation);

export const removeHosts = (
  identity: Identity,
  reach: Reach,
  timeoutSeconds: number,
  ending: Ending,
  outer: Operation,
): Promise<void> =>
  withLock(identity.clusterId, outer, async (operation) => {
    await guardCluster(identity, ending, operation);
    await (await siteOf(identity.driver)).removeHosts(identity, reach, timeoutSeconds, operation);
  });

/** Also sweeps what a failed or killed creation has left. */
export const removeEverything = (identity: Identity, ending: Ending, outer: Operation): Promise<void> =>
  withLock(identity.clusterId, outer, async (operation) => {
    await guardCluster(identity, ending, operation);
    await (await siteOf(identity.driver)).removeEverything(identity, operation);
  });
