// Which cluster an addon's arguments lead to, and whether that is still the addon's.
import { InputError } from "../../base/errors.js";
import { fingerprint } from "../../base/fingerprint.js";
import type { Operation } from "../../base/operation.js";
import { type KubeContext, MissingFileError, readContext } from "../../kubernetes/kubeconfig.js";
import { BRIEFLY, unlessClusterFails, withSession } from "../live/session.js";
import {
  clusterUidOf,
  contextAt,
  contextAtAddress,
  type Destination,
  isSameCluster,
  type Placement,
  placementOf,
  refusesConnections,
  stillApplies,
} from "../placement.js";
import type { AddonOperation } from "../program.js";
import { type AddonLocation, linkedIdOf, type RenderedAddon } from "../state.js";
import { clusterIdOf, destinationOf, kubeconfigNameOf } from "../target.js";

export interface Placed {
  readonly placement: Placement;
  readonly target: string;
  /** The state is of release 0.1, which did not record the namespace. */
  readonly guessesNamespace: boolean;
  /** Known when the cluster was asked, and answered. */
  readonly kubernetesVersion?: string;
  /** Absent when it was asked, and did not. */
  readonly context?: KubeContext;
}

/**
 * What the kubeconfig leads to, without asking a cluster: the addon's `placement`, for as long as its arguments mean
 * the same. Nothing for a linked cluster, nor for arguments that are unknown or wrong, which `render` reports.
 */
export function locate(addon: Omit<AddonLocation, "owner">, { projectDirectory }: Operation): Placement | undefined {
  const [destination, { placement }] = [destinationOf(addon), addon];
  if (!destination || addon.cluster) return undefined;
  if (placement && stillApplies(placement, destination, projectDirectory)) return placement;
  try {
    const context = readContext(destination.kubeconfig, destination.context, projectDirectory);
    return placementOf(destination, context, projectDirectory);
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}

const isLoopback = (origin: string): boolean => /^(127\.[\d.]+|localhost|\[::1\])$/.test(new URL(origin).hostname);

/** The context, and whether the program has asked for it before. */
function resolve(
  request: AddonLocation,
  previous: RenderedAddon | undefined,
  destination: Destination,
  directory: string,
): [KubeContext, boolean] {
  const pinned = (previous ?? request).placement;
  if (pinned && stillApplies(pinned, destination, directory)) {
    try {
      return [contextAt(pinned, destination, directory), true];
    } catch (error) {
      if (!(error instanceof MissingFileError)) throw error;
      throw new InputError([`kubeconfig: the file ${kubeconfigNameOf(request)} is missing. Put it back.`]);
    }
  }
  if (!pinned && previous?.args.kubeconfig === destination.kubeconfig && previous.args.context === request.args.context)
    return [contextAtAddress(previous.target, destination, directory), true];
  return [readContext(destination.kubeconfig, destination.context, directory), false];
}

/** A file may move an addon only to the cluster that was made in place of its own. */
async function refuseMoveByFile(
  request: AddonLocation,
  before: string | undefined,
  server: string,
  replaceCommand: string | undefined,
): Promise<void> {
  if (before === server || (before && isLoopback(server) && (await refusesConnections(before)))) return;
  throw new InputError([
    `kubeconfig: ${kubeconfigNameOf(request)} now leads to another cluster than the addon's, at ${server}. ` +
      `Put the file back as it was.${replaceCommand ? ` If the old cluster is gone: ${replaceCommand}` : ""}`,
  ]);
}

/** Nothing while the cluster is unknown. */
export async function place(
  request: AddonLocation,
  previous: RenderedAddon | undefined,
  operation: AddonOperation,
  replaceCommand?: string,
): Promise<Placed | undefined> {
  const destination = destinationOf(request);
  if (!destination) return undefined;
  const { projectDirectory } = operation;
  const [context, isAsBefore] = resolve(request, previous, destination, projectDirectory);
  const found = placementOf(destination, context, projectDirectory);
  const guessesNamespace = isAsBefore && previous !== undefined && !previous.placement;
  const isLinked = request.cluster !== undefined && (!previous || previous.cluster !== undefined);

  const seen = isLinked
    ? undefined
    : await withSession(context, BRIEFLY, operation, async (session) => {
        const clusterUid = await clusterUidOf(session);
        const isSame =
          previous &&
          (await isSameCluster(session, { ...found, clusterUid }, clusterIdOf(previous), previous.owner.id));
        return { clusterUid, kubernetesVersion: session.kubernetesVersion, isSame };
      }).catch(unlessClusterFails);
  const placed = {
    placement: { ...found, clusterUid: seen?.clusterUid },
    target: fingerprint([found.address, seen?.clusterUid]),
    guessesNamespace,
    kubernetesVersion: seen?.kubernetesVersion,
    context: isLinked || seen ? context : undefined,
  };
  if (!previous) return placed;

  // A cluster that does not answer is taken to be the same. Nothing is written before that is checked.
  const isSame = isLinked ? linkedIdOf(previous) === linkedIdOf(request) : (seen?.isSame ?? true);
  const formerServer = previous.placement?.server;
  if (!isSame) {
    if (isAsBefore && !isLinked) await refuseMoveByFile(request, formerServer, found.server, replaceCommand);
    return placed;
  }
  const known = clusterIdOf(previous);
  const unconfirmed = !seen && !isLinked && { address: known.address, server: formerServer ?? found.server };
  const placement = { ...found, ...unconfirmed, clusterUid: seen?.clusterUid ?? known.clusterUid };
  return { ...placed, placement, target: previous.target };
}
