// Turns an addon's arguments into its objects. Previews compare those, which is how they show single fields.

import { InputError } from "../../base/errors.js";
import { containsUnknown, UNKNOWN } from "../../base/unknown.js";
import { desiredVersion, orDefault } from "../../sources/desired-version.js";
import { addonSet } from "../../spec/addon-set.js";
import { hasNodes } from "../../spec/drivers.js";
import { flag, labelFrom } from "../../spec/scalars.js";
import { sourcesSchema } from "../../spec/sources.js";
import { validate } from "../../spec/validate.js";
import { DEFAULT_VERSION } from "../../spec/version.js";
import { BRIEFLY, UnreachableError, withSession } from "../live/session.js";
import { NotYetKnown } from "../manifests/objects.js";
import { ParsedCrds } from "../manifests/read.js";
import { mapObjects, summarised, withSchemas, withSecretSchemas } from "../manifests/schemas.js";
import { formerNamespace } from "../migration/state.js";
import { refuseHookPods } from "../no-pods.js";
import { awaitsOutbound, recordForBundle, withClusterOutbound } from "../outbound.js";
import type { Owner } from "../owner.js";
import { type AddonOperation, apisDeclaredFor } from "../program.js";
import { redactedCause, withoutSecrets } from "../redaction.js";
import { type Rendered, renderObjects } from "../render.js";
import type { RenderOptions } from "../source.js";
import { type AddonSpec, addonProblems, addonSchema } from "../spec.js";
import { type AddonRequest, objectsOf, RENDERED_AWAY, type RenderedAddon } from "../state.js";
import { type Placed, place } from "./place.js";

const MAX_RELEASE_NAME = 53;

/** Longer than a preview's other waits, since a chart that was rendered without its cluster is not applied. */
const FOR_A_CHART = { ...BRIEFLY, timeoutSeconds: 15 };

/** The objects do not depend on these, or show what is unknown in them field by field. */
const MAY_BE_UNKNOWN = ["kubeconfig", "context", "allowDataLoss", "objs", "patches"];

/** Nothing while a part that decides on the objects is unknown. */
function specOf({ args, cluster, clusterSettings = {} }: AddonRequest): AddonSpec | undefined {
  const spec = validate(addonSchema, args);
  const problems = addonProblems(args, cluster && Object.keys(addonSet.safeParse(clusterSettings.addons).data ?? {}));
  if (problems.length > 0) throw new InputError(problems);
  const decisive = Object.entries(args).filter(([name]) => !MAY_BE_UNKNOWN.includes(name));
  return spec && !containsUnknown(decisive) && !awaitsOutbound(spec, clusterSettings) ? spec : undefined;
}

async function versionFor(
  { args, clusterSettings: cluster }: AddonRequest,
  previous: RenderedAddon | undefined,
  placed: Placed | undefined,
  operation: AddonOperation,
): Promise<string> {
  if (cluster?.exactVersion === UNKNOWN) return orDefault(await desiredVersion({ ...cluster }, operation));
  if (cluster?.exactVersion) return cluster.exactVersion;
  const matters = args.chart !== undefined || args.catalog !== undefined;
  return (matters ? placed?.kubernetesVersion : undefined) ?? previous?.kubernetesVersion ?? DEFAULT_VERSION;
}

function allowsDataLoss({ args, clusterSettings }: AddonRequest): RenderedAddon["allowDataLoss"] {
  const given = args.allowDataLoss ?? clusterSettings?.allowDataLoss;
  return given === UNKNOWN ? UNKNOWN : (flag.safeParse(given).data ?? false);
}

/** A chart is shown its cluster, if that answers. */
async function renderOn(
  placed: Placed | undefined,
  owner: Owner,
  spec: AddonSpec,
  options: RenderOptions,
  operation: AddonOperation,
): Promise<Rendered> {
  if (!spec.chart || !placed?.context) return renderObjects(spec, options, operation);
  return withSession(placed.context, FOR_A_CHART, operation, (session) =>
    renderObjects(spec, { ...options, cluster: { session, owner } }, operation),
  ).catch((error: unknown) => {
    if (error instanceof UnreachableError) return renderObjects(spec, options, operation);
    throw error;
  });
}

const unlessEmpty = <T extends object>(value: T | undefined): T | undefined =>
  Object.keys(value ?? {}).length > 0 ? value : undefined;

/** What of a rendering is stored. Hooks keep their schemas, since `destroy` runs some from the state alone. */
function toStore({ objects, hooks, secretPaths }: Rendered, parsed: ParsedCrds): Partial<RenderedAddon> {
  const full = withSecretSchemas(secretPaths);
  const light = mapObjects(objects, (one, key) => (full.has(key) ? withSchemas(one) : summarised(one)));
  const secret = new Set(secretPaths.map(([, key]) => key));
  const open = Object.fromEntries(Object.entries(light).filter(([key]) => !secret.has(key)));
  return {
    objects: light,
    hooks: unlessEmpty(mapObjects(hooks, withSchemas)),
    digests: unlessEmpty(parsed.digestsFor(open)),
  };
}

async function renderAddon(
  request: AddonRequest,
  previous: RenderedAddon | undefined,
  direct: AddonOperation,
  replaceCommand?: string,
): Promise<RenderedAddon> {
  const { owner, args, cluster, secrets, clusterSettings = {} } = request;
  const spec = specOf(request);
  const operation = await withClusterOutbound(direct, clusterSettings);
  const placed = await place(request, previous, operation, replaceCommand);
  let namespace = (placed ?? previous)?.placement?.namespace ?? "default";
  // A renamed addon keeps its objects, and its release's name.
  const release = previous?.release ?? labelFrom(owner.name, MAX_RELEASE_NAME);
  const kubernetesVersion = await versionFor(request, previous, placed, operation);
  const parsed = new ParsedCrds(previous?.digests, objectsOf(previous));
  let rendered: Rendered | undefined;
  try {
    if (spec) {
      const itsCluster = { name: clusterSettings.name, id: placed?.placement };
      const options: RenderOptions = {
        ...{ kubernetesVersion, release, parsed },
        namespace: spec.namespace ?? namespace,
        sources: sourcesSchema.safeParse(clusterSettings.sources).data ?? {},
        secrets: secrets ?? [],
        kept: previous?.kept ?? {},
        comingApis: spec.chart ? apisDeclaredFor(itsCluster, direct.program) : [],
        hasDrifted: previous?.hasDrifted,
      };
      rendered = await renderOn(placed, owner, spec, options, operation);
      const former =
        placed?.guessesNamespace &&
        !spec.namespace &&
        !previous?.args.namespace &&
        formerNamespace(Object.values(objectsOf(previous)), Object.values(rendered.objects), namespace);
      if (former) {
        namespace = former;
        rendered = await renderOn(placed, owner, spec, { ...options, namespace }, operation);
      }
    }
  } catch (error) {
    if (!(error instanceof NotYetKnown)) throw error;
  }
  if (!hasNodes(clusterSettings.driver)) refuseHookPods(rendered?.hooks);
  await recordForBundle(owner.name, rendered, operation);

  const stored = rendered && toStore(rendered, parsed);
  return {
    ...{ owner, cluster, secrets, release, kubernetesVersion },
    args: Object.fromEntries(Object.entries(args).filter(([name]) => !RENDERED_AWAY.includes(name))),
    objects: stored?.objects ?? UNKNOWN,
    hooks: stored?.hooks,
    digests: stored?.digests,
    shared: args.chart === undefined ? undefined : (rendered?.shared ?? []),
    secretPaths: rendered?.secretPaths ?? [],
    kept: rendered ? unlessEmpty(rendered.kept) : previous?.kept,
    lacksCluster: rendered?.lacksCluster || undefined,
    target: placed?.target ?? UNKNOWN,
    placement: placed && { ...placed.placement, namespace },
    allowDataLoss: allowsDataLoss(request),
    clusterTimeoutSeconds: clusterSettings.timeoutSeconds,
  };
}

/** `replaceCommand` is for messages: what makes the addon anew. */
export const render = (
  request: AddonRequest,
  previous: RenderedAddon | undefined,
  operation: AddonOperation,
  replaceCommand?: string,
): Promise<RenderedAddon> =>
  renderAddon(request, previous, operation, replaceCommand).catch((error: unknown) => {
    const options = redactedCause(error, request);
    if (!(error instanceof InputError)) throw new Error(withoutSecrets(error, request), options);
    throw new InputError(
      error.problems.map((problem) => withoutSecrets(problem, request)),
      options,
    );
  });
