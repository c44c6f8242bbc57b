// Every call for a companion passes through here. Its provider sees the arguments under their own names, and what it
// finds wrong with them is reported for the user's resource.
import { isDeepStrictEqual } from "node:util";
import { InputError, isRecord, UNKNOWN } from "../../engine/index.js";
import { concealed, revealed } from "../concealed.js";
import { secretPathsIn, withSecrets } from "../envelope.js";
import { keysIn } from "../property-paths.js";
import { argumentsIn, hasAny, type Props, type Provider } from "../provider.js";
import { type ResourceType, resourceNameIn, withType } from "../urn.js";

const PRINCIPALS: Partial<Record<ResourceType, ResourceType>> = {
  ClusterVersion: "LocalCluster",
  ClusterIdentity: "LocalCluster",
  AddonIdentity: "Addon",
};

/** What a companion finds out, and a preview is to show. */
const SHOWN: Partial<Record<ResourceType, string[]>> = { ClusterVersion: ["version"], ClusterIdentity: ["lost"] };

export const isCompanion = (type: ResourceType): boolean => type in PRINCIPALS;

/** What companions have refused in this preview, by the URN of the user's resource. */
const refusals = new Map<unknown, unknown>();

/** For the `check` of the user's resource, which follows those of its companions. */
export function reportRefusal(urn: unknown): void {
  if (refusals.has(urn)) throw refusals.get(urn);
}

/** `after`, with what `before` has at the path. */
function restored(before: unknown, after: unknown, [key, ...rest]: string[]): unknown {
  if (key === undefined) return before;
  if (after === UNKNOWN || !(isRecord(after) || Array.isArray(after))) return after;
  const [old, copy] = [Object(before) as Props, (Array.isArray(after) ? [...after] : { ...after }) as Props];
  for (const each of key === "*" ? Object.keys({ ...old, ...copy }) : [key]) {
    const value = restored(old[each], copy[each], rest);
    if (value !== undefined) copy[each] = value;
    else if (!Array.isArray(copy)) delete copy[each];
  }
  return copy;
}

type Call = (args: unknown[]) => Promise<Props | undefined>;

async function check(olds: Props, news: Props, ignored: string[], shown: string[], call: Call): Promise<Props> {
  const [before, given] = [argumentsIn(olds, shown), argumentsIn(news, shown)];
  const paths = hasAny(olds) ? ignored.map(keysIn) : [];
  const args = paths.reduce((all, path) => restored(before, all, path) as Props, given);
  const kept = Object.keys({ ...given, ...args }).filter((key) => !isDeepStrictEqual(args[key], given[key]));
  const secrets = secretPathsIn(olds).filter(([key]) => kept.includes(String(key)));
  const rest = Object.entries(news).filter(([key]) => !(key in given));
  const inputs: Props = { ...Object.fromEntries(rest), ...args };
  if (secrets.length > 0) inputs.__secrets = [...secretPathsIn(news), ...secrets];
  const result = await call([olds, inputs]);
  // An old value may have been a secret, and Pulumi knows only the new ones.
  return withSecrets(
    result?.inputs,
    kept.map((key) => [key]),
  ) as Props;
}

/**
 * A refusal has to stop the run before anything is replaced, and Pulumi names the resource that stops it. A preview
 * replaces nothing, so there the companion passes as unchanged, and the user's resource fails in its place.
 */
export async function asCompanion(
  type: ResourceType,
  verb: keyof Provider,
  given: unknown[],
  call: Call,
): Promise<Props> {
  const args = given.map((each) => (isRecord(each) ? revealed(each) : each));
  const { __ignoreChanges = [], __isPreview, ...props } = args.at(-1) as Props;
  const [principal, shown] = [PRINCIPALS[type] ?? type, SHOWN[type] ?? []];
  const urn = withType(String(props.__urn), type, principal);
  try {
    if (verb === "diff" && refusals.has(urn)) return { changes: false };
    if (verb === "check") {
      reportRefusal(urn);
      return {
        inputs: concealed(await check(args[0] as Props, props, __ignoreChanges as string[], shown, call), shown),
      };
    }
    const result = (await call(args)) ?? {};
    // What `read` finds is compared with the state, so it keeps the state's keys.
    const isConcealed = verb !== "read" || !isDeepStrictEqual(args.at(-1), given.at(-1));
    const entries = Object.entries(result);
    return Object.fromEntries(
      entries.map(([key, value]) => [key, isRecord(value) && isConcealed ? concealed(value, shown) : value]),
    );
  } catch (error) {
    if (verb === "check" && __isPreview) {
      refusals.set(urn, error);
      return { inputs: concealed(props, shown) };
    }
    if (!(error instanceof InputError)) throw error;
    const name = resourceNameIn(urn, principal);
    throw new InputError(error.problems.map((problem) => `${principal} "${name}": ${problem}`));
  }
}
