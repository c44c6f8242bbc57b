import type { Operation } from "../../base/operation.js";
import { clusterSchema } from "../../spec/cluster.js";
import { type Address, contextName, endpoint, type Identity, internalEndpoint } from "../../spec/identity.js";
import { parse } from "../../spec/validate.js";
import { createIdentity, kubeconfigOf } from "../lifecycle.js";
import { clusterName, type IdentityInputs } from "./check.js";

export interface IdentityRequest extends Omit<IdentityInputs, "version"> {
  /** The same in every run of the caller, so that it can adopt what a killed one reserved. */
  readonly owner: string;
}

/** None of it is secret. It is stored: add to it, never rename. */
export interface PublicFacts {
  readonly clusterId: string;
  readonly clusterName: string;
  readonly contextName: string;
  readonly endpoint: string;
  readonly internalEndpoint: Address;
  readonly certificateAuthority: string;
  readonly podSubnet: string;
  readonly serviceSubnet: string;
}

export interface CreatedIdentity {
  readonly identity: Identity;
  /** An administrator's, as text. */
  readonly kubeconfig: string;
  readonly facts: PublicFacts;
}

const publicFacts = (identity: Identity): PublicFacts => ({
  clusterId: identity.clusterId,
  clusterName: identity.name,
  contextName: contextName(identity),
  endpoint: endpoint(identity),
  internalEndpoint: internalEndpoint(identity),
  certificateAuthority: identity.ca.cert,
  podSubnet: identity.podSubnet.join(","),
  serviceSubnet: identity.serviceSubnet.join(","),
});

/** Keep the identity before the cluster is created: by it alone can a creation that was killed be cleaned up. */
export async function create(request: IdentityRequest, operation: Operation): Promise<CreatedIdentity> {
  const spec = parse(clusterSchema, request.args);
  const identity = await createIdentity(spec, clusterName(spec, request.defaultName), request.owner, operation);
  return { identity, kubeconfig: kubeconfigOf(identity), facts: publicFacts(identity) };
}
