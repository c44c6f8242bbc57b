// The results of a chart's varying functions, and which of them a later rendering is given again.
import { X509Certificate } from "node:crypto";
import { functionAt, LITERAL, type Nature, VARYING } from "./functions.js";

/** A certificate is made anew when this part of its validity has passed. */
const RENEWED_AFTER = 2 / 3;

export interface Call {
  /** The function, and where it stands in the chart. */
  readonly site: string;
  /** A digest of the arguments. */
  readonly args: string;
  /** How often that site has been called with them before, as in a loop. */
  readonly turn: number;
}

/** It is stored, as a secret, in stacks' states and in clusters. */
export interface Generated extends Call {
  readonly result: string;
  /** The fields that it was seen in. */
  readonly places?: readonly string[];
  /** It is there to differ, as in an annotation that restarts pods, and so is no password. */
  readonly isNonce?: boolean;
}

export const idOf = ({ site, args, turn }: Call): string => `${site} ${args} ${turn}`;
export const natureOf = ({ site }: Call): Nature | undefined => VARYING[functionAt(site)]?.nature;

export function isNearItsEnd({ validFrom, validTo }: X509Certificate): boolean {
  const [from, to] = [Date.parse(validFrom), Date.parse(validTo)];
  return Date.now() > from + RENEWED_AFTER * (to - from);
}

export const isDueForRenewal = (one: Generated): boolean =>
  natureOf(one) === "certificate" &&
  isNearItsEnd(new X509Certificate((JSON.parse(one.result) as { Cert: string }).Cert));

export const outlastsEdits = (generated: Generated): boolean =>
  natureOf(generated) !== "time" && !generated.isNonce && !isDueForRenewal(generated);

/** Whether `old` is a result that `call` could have now. A password outlives a new length in its template. */
function suits(old: Generated, call: Call): boolean {
  const [was, is] = [functionAt(old.site), functionAt(call.site)];
  const isText = (name: string): boolean => /^rand(Alpha|Numeric|Ascii)/.test(name);
  if (call.site.endsWith(LITERAL) && old.site.endsWith(LITERAL)) return was === is || (isText(was) && isText(is));
  return was === is && old.args === call.args;
}

/** Gives each call the result that the same call had. The first of `known` wins. */
export function byCall(known: readonly Generated[]): (call: Call) => string | undefined {
  const results = new Map(known.toReversed().map((old) => [idOf(old), old.result]));
  return (call) => results.get(idOf(call));
}

/**
 * An edit can move calls, or the turns of a loop, so a result is known better by the field that it lands in. Says what
 * each of `calls` should get: the result that its field had, or nothing if it must be made anew.
 */
export function byPlace(calls: readonly Generated[], known: readonly Generated[]): Map<string, string | undefined> {
  const desired = new Map<string, string | undefined>();
  const taken = new Set<string>();
  for (const call of calls) {
    const isThere = (old: Generated): boolean => old.places?.some((place) => call.places?.includes(place)) === true;
    const old = known.find((one) => isThere(one) && suits(one, call) && !taken.has(one.result));
    if (!old) continue;
    desired.set(idOf(call), old.result);
    taken.add(old.result);
  }
  const recalled = new Map(known.toReversed().map((old) => [idOf(old), old]));
  for (const call of calls.filter((one) => !desired.has(idOf(one)))) {
    const old = recalled.get(idOf(call));
    // One user's password must not pass to the next.
    const wasAnothers = old?.result === call.result && (taken.has(call.result) || Boolean(old.places && call.places));
    // A shuffle follows the password that it is given.
    desired.set(idOf(call), wasAnothers && functionAt(call.site) !== "shuffle" ? undefined : call.result);
  }
  return desired;
}

/** Nothing with a place is forgotten: a claim may outlast the Secret whose password it was made with. */
export function merged(current: readonly Generated[], earlier: readonly Generated[]): Generated[] {
  const lasting = current.filter(outlastsEdits);
  const places = new Set(lasting.flatMap((one) => one.places ?? []));
  const isRetired = (old: Generated): boolean =>
    natureOf(old) === "password" && old.places?.every((place) => !places.has(place)) === true;
  return [...lasting, ...earlier.filter(isRetired)];
}
