// Pulumi honours `replaceOnChanges` only for providers that list the changed keys, and a dynamic one cannot.
import { isDeepStrictEqual } from "node:util";
import { containsUnknown, isRecord, UNKNOWN } from "../engine/index.js";
import { keysIn } from "./property-paths.js";
import { argumentsIn, hasAny, type Props } from "./provider.js";

function differsAt(before: unknown, after: unknown, [key, ...rest]: string[]): boolean {
  if (key === undefined || after === UNKNOWN) return containsUnknown(after) || !isDeepStrictEqual(before, after);
  const [old, now] = [before, after].map((value) => (isRecord(value) || Array.isArray(value) ? value : {}) as Props);
  const keys = key === "*" ? Object.keys({ ...old, ...now }) : [key];
  return keys.some((each) => differsAt(old?.[each], now?.[each], rest));
}

/**
 * For `check`, which alone sees the last run's inputs. `diff` replaces when it finds the key that this adds,
 * and the replacement is checked afresh, without it.
 */
export function markReplacement(olds: Props, news: Props): Props {
  const paths = hasAny(olds) ? ((news.__replaceOnChanges ?? []) as string[]) : [];
  const changed = paths.filter((path) => differsAt(argumentsIn(olds), argumentsIn(news), keysIn(path)));
  return changed.length > 0 ? { ...news, __replacedFor: changed } : news;
}

export const replacedFor = (news: Props): string[] => (news.__replacedFor ?? []) as string[];
