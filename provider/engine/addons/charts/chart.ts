// Renders a chart as `helm upgrade --install` would. Whatever is kept goes into the rendering, so all its objects agree.
import { isDeepStrictEqual } from "node:util";
import { fingerprint } from "../../fingerprint.js";
import type { Operation } from "../../operation.js";
import { withScratch } from "../../sources/cache.js";
import { keyOf, type Manifest } from "../manifest.js";
import type { Declared } from "../manifests/objects.js";
import type { Setting, Traced } from "../render.js";
import type { AddonSpec } from "../spec.js";
import { type Apis, apisDefinedBy, withApis } from "./capabilities.js";
import { type ClusterView, lookupsToKeep, viewOf } from "./cluster-view.js";
import { isInCrdsFolder } from "./copy.js";
import { byCall, byPlace, type Generated, idOf, isDueForRenewal, outlastsEdits } from "./generated.js";
import { findHelm } from "./helm.js";
import { recoveredResults, stillServing, substitute, substitutesFor, wordsIn } from "./migration.js";
import { type Field, fieldsOf, heldBy, withPlaces } from "./places.js";
import { type Kept, keptFrom, type ReleaseRecord, recordIn } from "./record.js";
import { secretsOf, withoutSecrets } from "./secrets/index.js";
import { type Conditions, type Output, type Renderer, rendererOf, sourceOf } from "./template.js";

export interface RenderedChart {
  readonly objects: Traced[];
  readonly kept: Kept;
  /** It is a new rendering, for which the cluster could not be asked. */
  readonly isBlind: boolean;
}

interface Located extends Output {
  readonly fields: readonly Field[];
  readonly held: ReadonlyMap<Field, Generated[]>;
}

const objectsOf = (declared: readonly Declared[]): Manifest[] => declared.map(({ object }) => object);
const isShared = (one: Declared): boolean => isInCrdsFolder(sourceOf(one));

function located(output: Output, namespace: string): Located {
  const fields = output.generated.length > 0 ? fieldsOf(objectsOf(output.objects), output.generated, namespace) : [];
  const generated = withPlaces(output.generated, heldBy(fields, output.generated));
  return { ...output, generated, fields, held: heldBy(fields, generated) };
}

/** Helm installs a `crds` folder before it renders, so templates see its kinds. Returns the conditions that it took. */
async function withOwnCrds(renderer: Renderer, given: Conditions): Promise<[Output, Conditions]> {
  const seeing = (crds: readonly Declared[]): Apis => withApis(given.apis, apisDefinedBy(objectsOf(crds)));
  let conditions = given;
  const output = await renderer.render(conditions).catch((error: unknown) => {
    conditions = { ...given, apis: seeing(renderer.crds()) };
    if (isDeepStrictEqual(conditions.apis, given.apis)) throw error;
    return renderer.render(conditions);
  });
  // Only now is it known which subcharts are enabled.
  const apis = seeing(output.objects.filter(isShared));
  if (isDeepStrictEqual(apis, conditions.apis)) return [output, conditions];
  conditions = { ...given, apis, recall: byCall(output.generated) };
  return [await renderer.render(conditions), conditions];
}

/** The last rendering again, unless the cluster has changed in a way that the chart minds. */
async function replay(
  renderer: Renderer,
  record: ReleaseRecord,
  { values, apis, lookup }: Pick<Conditions, "values" | "apis" | "lookup">,
  hasDrifted: boolean,
): Promise<Output | undefined> {
  if (record.input !== renderer.digest || record.generated.some(isDueForRenewal)) return undefined;
  const conditions: Conditions = {
    ...{ values, apis, revision: record.revision, recall: byCall(record.generated) },
    async lookup(path): Promise<object | undefined> {
      const { isOwn, answer } = record.lookups[path] ?? {};
      return isOwn && !hasDrifted ? answer : ((await lookup(path)) ?? (isOwn ? answer : undefined));
    },
  };
  const [output] = await withOwnCrds(renderer, conditions).catch(() => []);
  return output?.digest === record.output ? output : undefined;
}

/** A new revision. Its calls first get their old results, and then, where that differs, those of the fields they fill. */
async function revise(
  renderer: Renderer,
  given: Omit<Conditions, "recall">,
  known: readonly Generated[],
  { namespace, kept }: Setting,
): Promise<[Located, Conditions]> {
  const [output, conditions] = await withOwnCrds(renderer, { ...given, recall: byCall(known) });
  const first = located(output, namespace);
  const wanted = new Map([
    ...byPlace(first.generated, known),
    ...recoveredResults(wordsIn(kept, namespace), first.held),
  ]);
  if (first.generated.every((one) => wanted.get(idOf(one)) === one.result)) return [first, conditions];
  const recall: Conditions["recall"] = (call) =>
    wanted.has(idOf(call)) ? wanted.get(idOf(call)) : byCall(known)(call);
  return [located(await renderer.render({ ...conditions, recall }), namespace), conditions];
}

/** Two aliases of one subchart bring the same CRDs. Helm takes the first. */
function traced(objects: readonly Traced[]): Traced[] {
  const seen = new Set<string>();
  return objects.flatMap((one) => {
    if (!isShared(one)) return one;
    if (seen.has(keyOf(one.object))) return [];
    seen.add(keyOf(one.object));
    return { ...one, shared: true };
  });
}

async function renderWith(
  renderer: Renderer,
  spec: AddonSpec,
  setting: Setting,
  view: ClusterView,
): Promise<RenderedChart> {
  const { namespace, kept } = setting;
  const last = recordIn(kept);
  const apis = withApis(view.apis, [...(setting.comingApis ?? []), ...(spec.apiVersions ?? [])]);
  const given = { values: spec.values, apis, lookup: view.lookup };
  const secretsMark = fingerprint(setting.secrets);

  const again = last && (await replay(renderer, last, given, setting.hasDrifted === true));
  if (last && again && last.secrets.of === secretsMark) {
    if (last.substitutes) {
      const { fields, held } = located(again, namespace);
      substitute(fields, stillServing(last.substitutes, held));
    }
    const objects = again.objects.map((one, at) => ({ ...one, secrets: last.secrets.fields[at] }));
    return { objects: traced(objects), kept, isBlind: false };
  }

  const revision = (last?.revision ?? 1) + Number(last !== undefined && view.isInstalled);
  const known = [...(last?.generated ?? []), ...view.generated].filter(outlastsEdits);
  const [output, conditions] = await revise(renderer, { ...given, revision }, known, setting).catch(
    async (error: unknown) => {
      throw await withoutSecrets(error, renderer, { ...given, revision, recall: byCall(known) }, setting);
    },
  );
  const exact = { ...conditions, recall: byCall(output.generated) };
  const { fields, refusals } = await secretsOf(renderer, exact, output, output.held, setting);
  const old = last?.substitutes ?? substitutesFor(wordsIn(kept, namespace), output.fields, output.held);
  const substitutes = stillServing(old, output.held);
  substitute(output.fields, substitutes);
  const record: ReleaseRecord = {
    ...{ revision, input: renderer.digest, output: output.digest, apis: view.apis, generated: output.generated },
    lookups: lookupsToKeep(output.lookups, objectsOf(output.objects), conditions.apis, namespace),
    secrets: { of: secretsMark, fields },
    substitutes: Object.keys(substitutes).length > 0 ? substitutes : undefined,
  };
  const objects = output.objects.map((one, at) => ({ ...one, secrets: fields[at], refusal: refusals.get(one) }));
  return { objects: traced(objects), kept: keptFrom(record), isBlind: !setting.cluster };
}

export async function renderChart(spec: AddonSpec, setting: Setting, operation: Operation): Promise<RenderedChart> {
  const helm = await findHelm(setting.sources, operation);
  return withScratch(operation, async (scratch) => {
    const renderer = await rendererOf(helm, spec, setting, scratch, operation);
    const view = await viewOf(setting.cluster, recordIn(setting.kept), setting.kubernetesVersion);
    return renderWith(renderer, spec, setting, view);
  });
}
