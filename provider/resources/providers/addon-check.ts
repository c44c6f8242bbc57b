// Turns an addon's arguments into its objects. Previews compare those, which is how they show single fields.
import type { Kept } from "../../engine/addons/charts/record.js";
import { NotYetKnown } from "../../engine/addons/manifests/objects.js";
import type { Owner } from "../../engine/addons/owner.js";
import { formerNamespace } from "../../engine/addons/placement.js";
import { type Rendered, render } from "../../engine/addons/render.js";
import { addonProblems, addonSchema } from "../../engine/addons/spec.js";
import { InputError } from "../../engine/base/errors.js";
import type { Operation } from "../../engine/base/operation.js";
import { containsUnknown, UNKNOWN } from "../../engine/base/unknown.js";
import { exactVersion, orDefault } from "../../engine/sources/desired-version.js";
import { addonSet } from "../../engine/spec/addon-set.js";
import { labelFrom } from "../../engine/spec/names.js";
import { flag } from "../../engine/spec/scalars.js";
import { sourcesSchema } from "../../engine/spec/sources.js";
import { validate } from "../../engine/spec/validate.js";
import { DEFAULT_VERSION } from "../../engine/spec/version.js";
import { argumentsIn, type Props } from "../provider.js";
import { awaitsOutbound, noteForBundle, withClusterOutbound } from "./addon-outbound.js";
import { type Placed, place, withChartCluster } from "./addon-placement.js";
import { apisDeclaredByOthers } from "./addon-run.js";
import { parsedIn, toStore } from "./addon-schemas.js";
import { objectsIn } from "./addon-secrets.js";
import { type AddonPins, placementIn } from "./addon-target.js";

/** `objects` stands for these in the state, where they would show each change twice. */
export const RENDERED_AWAY = ["yaml", "objs", "values"];
const MAX_RELEASE_NAME = 53;

const fromClusterIn = (news: Props): Props => (news.__fromCluster ?? {}) as Props;

async function versionFor(olds: Props, news: Props, placed: Placed | undefined, op: Operation): Promise<string> {
  if (news.__exactVersion !== undefined)
    return orDefault(await exactVersion(String(news.__exactVersion), fromClusterIn(news), op));
  const last = String(olds.__renderedFor ?? DEFAULT_VERSION);
  return (news.chart === undefined && news.catalog === undefined ? undefined : placed?.kubernetesVersion) ?? last;
}

/** The cluster reports a bad value of its own. */
function allowsDataLoss(news: Props): unknown {
  const given = news.allowDataLoss ?? fromClusterIn(news).allowDataLoss;
  return given === UNKNOWN ? UNKNOWN : (flag.safeParse(given).data ?? false);
}

/** The inputs as Pulumi is to store them, with their secrets still in the open. */
export async function renderedInputs(direct: Operation, olds: Props, news: Props): Promise<Props> {
  const args = argumentsIn(news);
  const spec = validate(addonSchema, args);
  const fromCluster = fromClusterIn(news);
  const ofCluster = "__cluster" in news ? Object.keys(addonSet.safeParse(fromCluster.addons).data ?? {}) : undefined;
  const problems = addonProblems(args, ofCluster);
  if (problems.length > 0) throw new InputError(problems);

  const operation = await withClusterOutbound(direct, fromCluster);
  const owner = news.__owner as Owner;
  const ownerId = String(
    (news.__pins as AddonPins | undefined)?.ownerId ?? (olds.__owner as Props | undefined)?.id ?? owner.id,
  );
  const placed = await place(operation, olds, news, ownerId);
  let namespace = (placed?.placement ?? placementIn(olds))?.namespace ?? "default";
  // A renamed resource keeps its objects, and its release's name.
  const release = olds.__release ?? labelFrom(owner.name, MAX_RELEASE_NAME);
  const kubernetesVersion = await versionFor(olds, news, placed, operation);
  const { kubeconfig: _, context: __, objs: ___, allowDataLoss: ____, ...decisive } = args;
  const parsed = parsedIn(olds);
  let rendered: Rendered | undefined;
  try {
    if (spec && !containsUnknown(decisive) && !awaitsOutbound(spec, fromCluster)) {
      const setting = {
        kubernetesVersion,
        release: String(release),
        namespace: spec.namespace ?? namespace,
        sources: sourcesSchema.safeParse(fromCluster.sources).data ?? {},
        secrets: news.__secrets as string[][],
        parsed,
        kept: (olds.__kept ?? {}) as Kept,
        comingApis: spec.chart ? apisDeclaredByOthers(news, placed?.placement) : [],
        hasDrifted: olds.__hasDrifted === true,
      };
      const renderIn = (own: typeof setting): Promise<Rendered> =>
        withChartCluster(operation, spec.chart ? placed : undefined, { ...owner, id: ownerId }, (cluster) =>
          render(spec, { ...own, cluster }, operation),
        );
      rendered = await renderIn(setting);
      const former =
        placed?.guessesNamespace &&
        !spec.namespace &&
        !olds.namespace &&
        formerNamespace(Object.values(objectsIn(olds)), Object.values(rendered.objects), namespace);
      if (former) {
        namespace = former;
        rendered = await renderIn({ ...setting, namespace });
      }
    }
  } catch (error) {
    if (!(error instanceof NotYetKnown)) throw error;
  }

  await noteForBundle(owner.name, rendered, operation);

  const stored = rendered && toStore(rendered, parsed);
  const dropped = [...RENDERED_AWAY, "__fromCluster", "__pins"];
  const some = (value: object | undefined): object | undefined => (Object.keys(value ?? {}).length ? value : undefined);
  return {
    ...Object.fromEntries(Object.entries(news).filter(([key]) => !dropped.includes(key))),
    objects: stored?.objects ?? UNKNOWN,
    hooks: some(stored?.hooks),
    __digests: some(stored?.digests),
    __shared: news.chart === undefined ? undefined : (rendered?.shared ?? []),
    __secretPaths: rendered?.secretPaths ?? [],
    __kept: rendered ? some(rendered.kept) : olds.__kept,
    __isBlind: rendered?.isBlind || undefined,
    __owner: { ...owner, id: ownerId },
    __release: release,
    __renderedFor: kubernetesVersion,
    __target: placed?.target ?? UNKNOWN,
    __placement: placed && { ...placed.placement, namespace },
    __allowDataLoss: allowsDataLoss(news),
    __timeoutSeconds: fromCluster.timeoutSeconds,
  };
}
