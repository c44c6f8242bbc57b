// The cluster that an addon is for.

import { type Session, type SessionOptions, withSession } from "../../engine/addons/live/session.js";
import type { Owner } from "../../engine/addons/owner.js";
import {
  addressOf,
  type ClusterMark,
  clusterUidOf,
  contextAt,
  contextAtAddress,
  type Destination,
  isSameCluster,
  originOf,
  type Placement,
} from "../../engine/addons/placement.js";
import { PermanentError } from "../../engine/base/errors.js";
import type { Operation } from "../../engine/base/operation.js";
import { containsUnknown } from "../../engine/base/unknown.js";
import { type KubeContext, readContext } from "../../engine/kubernetes/kubeconfig.js";
import type { Identity } from "../../engine/spec/identity.js";
import { isPath } from "../../engine/spec/user-files.js";
import type { Props } from "../provider.js";

export type LinkedCluster = Pick<Identity, "clusterId" | "driver" | "engine"> & { readonly kubeconfig: string };

/** What an `AddonIdentity` gives its addon. */
export interface AddonPins {
  readonly ownerId: string;
  readonly placement?: Placement;
}

/** For a preview, which must not wait long for a cluster that it can do without. */
export const A_GLANCE: SessionOptions = { timeoutSeconds: 5, skipAwait: true };

export const clusterIdIn = (props: Props): unknown => (props.__cluster as LinkedCluster | undefined)?.clusterId;
export const placementIn = (props: Props): Placement | undefined => props.__placement as Placement | undefined;
export const markIn = (props: Props): ClusterMark => placementIn(props) ?? { address: String(props.__target) };

/** Nothing while it is unknown. */
export function destinationIn({ __cluster, kubeconfig, context }: Props): Destination | undefined {
  if (containsUnknown([__cluster, kubeconfig, context])) return undefined;
  if (__cluster) return { kubeconfig: (__cluster as LinkedCluster).kubeconfig };
  return { kubeconfig: String(kubeconfig), context: (context as string | undefined)?.trim() };
}

/** For messages. Only a path that has once been read is known not to be a credential. */
export const kubeconfigNameIn = ({ kubeconfig }: Props): string =>
  typeof kubeconfig === "string" && isPath(kubeconfig) ? `"${kubeconfig.trim()}"` : "the kubeconfig";

/** The context of checked inputs or of a state. Nothing while it is unknown. */
function contextOf(props: Props, { projectDirectory }: Operation): KubeContext | undefined {
  const [destination, placement] = [destinationIn(props), placementIn(props)];
  if (!destination) return undefined;
  if (props.__cluster) return readContext(destination.kubeconfig, undefined, projectDirectory);
  if (placement) return contextAt(placement, destination, projectDirectory);
  return contextAtAddress(String(props.__target), destination, projectDirectory);
}

export class OtherClusterError extends PermanentError {
  constructor(
    props: Props,
    /** Where the other cluster is. */
    readonly origin: string,
  ) {
    super(`kubeconfig: ${kubeconfigNameIn(props)} now leads to another cluster than the addon's, at ${origin}.`);
  }
}

/** Runs `task` on the addon's cluster, and on no other. */
export async function onItsCluster<T>(
  operation: Operation,
  props: Props,
  waiting: SessionOptions,
  task: (session: Session) => Promise<T>,
): Promise<T> {
  const context = contextOf(props, operation) as KubeContext;
  return withSession(context, waiting, operation, async (session) => {
    // A `LocalCluster`'s authority is its own, and a snapshot may bring it another's UID.
    if (props.__cluster) return task(session);
    const found = { address: addressOf(context), clusterUid: await clusterUidOf(session) };
    if (await isSameCluster(session, found, markIn(props), (props.__owner as Owner).id)) return task(session);
    throw new OtherClusterError(props, originOf(context));
  });
}
