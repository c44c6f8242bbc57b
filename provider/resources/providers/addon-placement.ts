// For `check`: which cluster the arguments lead to, whether that is still the addon's, and what it has to tell.
import type { ChartCluster } from "../../engine/addons/charts/cluster-view.js";
import { UnreachableError, withSession } from "../../engine/addons/live/session.js";
import type { Owner } from "../../engine/addons/owner.js";
import {
  clusterUidOf,
  contextAt,
  contextAtAddress,
  type Destination,
  isSameCluster,
  isVacant,
  type Placement,
  placementOf,
  stillApplies,
} from "../../engine/addons/placement.js";
import { InputError } from "../../engine/base/errors.js";
import { fingerprint } from "../../engine/base/fingerprint.js";
import type { Operation } from "../../engine/base/operation.js";
import { quoted } from "../../engine/base/shell-quoting.js";
import { type KubeContext, MissingFileError, readContext } from "../../engine/kubernetes/kubeconfig.js";
import type { Props } from "../provider.js";
import {
  A_GLANCE,
  type AddonPins,
  clusterIdIn,
  destinationIn,
  kubeconfigNameIn,
  markIn,
  placementIn,
} from "./addon-target.js";

export interface Placed {
  readonly placement: Placement;
  /** The same for as long as the cluster is. */
  readonly target: string;
  /** The state is of release 0.1, which did not note the namespace. */
  readonly guessesNamespace: boolean;
  /** Known when the cluster was asked, and answered. */
  readonly kubernetesVersion?: string;
  /** Absent when it was asked, and did not. */
  readonly context?: KubeContext;
}

const isLoopback = (origin: string): boolean => /^(127\.[\d.]+|localhost|\[::1\])$/.test(new URL(origin).hostname);

/** The context, and whether the program has asked for it before. */
function resolve(olds: Props, news: Props, destination: Destination, directory: string): [KubeContext, boolean] {
  const pinned = olds.__target ? placementIn(olds) : (news.__pins as AddonPins | undefined)?.placement;
  if (pinned && stillApplies(pinned, destination, directory)) {
    try {
      return [contextAt(pinned, destination, directory), true];
    } catch (error) {
      if (!(error instanceof MissingFileError)) throw error;
      throw new InputError([`kubeconfig: the file ${kubeconfigNameIn(news)} is missing. Put it back.`]);
    }
  }
  const isAsBefore = !pinned && olds.kubeconfig === destination.kubeconfig && olds.context === news.context;
  if (isAsBefore) return [contextAtAddress(String(olds.__target), destination, directory), true];
  return [readContext(destination.kubeconfig, destination.context, directory), false];
}

/** A file may move an addon only to the cluster that was made in place of its own. */
async function refuseStrayMove(olds: Props, news: Props, { server }: Placement): Promise<void> {
  const before = placementIn(olds)?.server;
  if (before === server || (before && isLoopback(server) && (await isVacant(before)))) return;
  throw new InputError([
    `kubeconfig: ${kubeconfigNameIn(news)} now leads to another cluster than the addon's, at ${server}. ` +
      `Put the file back as it was. If the old cluster is gone: pulumi up --replace ${quoted(String(news.__urn))}`,
  ]);
}

/** Nothing while the cluster is unknown. */
export async function place(
  operation: Operation,
  olds: Props,
  news: Props,
  ownerId: string,
): Promise<Placed | undefined> {
  const destination = destinationIn(news);
  if (!destination) return undefined;
  const { projectDirectory } = operation;
  const [context, isAsBefore] = resolve(olds, news, destination, projectDirectory);
  const found = placementOf(destination, context, projectDirectory);
  const guessesNamespace = isAsBefore && olds.__target !== undefined && !placementIn(olds);
  const isPlaced = olds.__target !== undefined;
  const isLinked = news.__cluster !== undefined && (!isPlaced || olds.__cluster !== undefined);

  const looking =
    !isLinked &&
    withSession(context, A_GLANCE, operation, async (session) => {
      const clusterUid = await clusterUidOf(session);
      const former = (olds.__owner as Owner | undefined)?.id ?? ownerId;
      return {
        clusterUid,
        kubernetesVersion: session.kubernetesVersion,
        isSame: isPlaced && (await isSameCluster(session, { ...found, clusterUid }, markIn(olds), former)),
      };
    }).catch(() => undefined);
  const seen = (await looking) || undefined;

  // A cluster that does not answer is taken to be the same. Nothing is written before that is checked.
  const isSame = isPlaced && (isLinked ? clusterIdIn(olds) === clusterIdIn(news) : (seen?.isSame ?? true));
  if (isPlaced && !isSame && isAsBefore && !isLinked) await refuseStrayMove(olds, news, found);
  const unconfirmed = { ...markIn(olds), server: placementIn(olds)?.server ?? found.server };
  const { server, address, clusterUid } = isSame && !seen && !isLinked ? unconfirmed : { ...found, ...seen };
  return {
    placement: { ...found, server, address, clusterUid: clusterUid ?? (isSame ? markIn(olds).clusterUid : undefined) },
    target: isSame ? String(olds.__target) : fingerprint([found.address, clusterUid]),
    guessesNamespace,
    kubernetesVersion: seen?.kubernetesVersion,
    context: isLinked || seen ? context : undefined,
  };
}

/** Longer than a glance, since a chart that was rendered without its cluster is not applied. */
const FOR_A_CHART = { ...A_GLANCE, timeoutSeconds: 15 };

/** Runs `task` with the cluster, or without it when it does not answer. */
export async function withChartCluster<T>(
  operation: Operation,
  placed: Placed | undefined,
  owner: Owner,
  task: (cluster?: ChartCluster) => Promise<T>,
): Promise<T> {
  if (!placed?.context) return task();
  return withSession(placed.context, FOR_A_CHART, operation, (session) => task({ session, owner })).catch(
    (error: unknown) => {
      if (error instanceof UnreachableError) return task();
      throw error;
    },
  );
}
