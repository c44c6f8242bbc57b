import { z } from "zod";
import { InputError } from "../../base/errors.js";
import { inMebibytes, LIMITS } from "./limits.js";
import { MERGE } from "./yaml-schema.js";

/** Pulumi's state drops the first of these keys, and takes an object with the second for one of its own. */
const RESERVED_KEYS = ["__proto__", "4dabf18193072939515e22adb298388d"];

/**
 * Copies a parsed value as plain JSON, with its aliases expanded, and roughly measures it.
 * The bounds of a schema are floating-point numbers, so there `roundsIntegers` loses nothing.
 */
export function toPlainJson(root: unknown, origin: string, roundsIntegers: boolean): { value: unknown; bytes: number } {
  const path: (string | number)[] = [];
  const refuse = (reason: string): never => {
    throw new InputError([`${origin}: ${reason}`]);
  };
  let bytes = 0;

  function child(key: string | number, value: unknown): unknown {
    if (typeof key === "string") bytes += key.length;
    path.push(key);
    if (RESERVED_KEYS.includes(String(key))) refuse(`Pulumi cannot store the key ${z.core.toDotPath(path)}.`);
    const result = copy(value);
    path.pop();
    return result;
  }

  function copy(value: unknown): unknown {
    bytes += 2 + (typeof value === "string" ? value.length : 0);
    if (bytes > LIMITS.objectBytes) {
      refuse(`with its aliases expanded, the object is over ${inMebibytes(LIMITS.objectBytes)}, which is the limit.`);
    }
    if (path.length > LIMITS.depth) refuse(`nested more than ${LIMITS.depth} deep, which is the limit.`);
    if (value === MERGE) return "<<";
    if (typeof value === "bigint") {
      return roundsIntegers ? Number(value) : refuse(`${z.core.toDotPath(path)} is too large to keep exact. Quote it.`);
    }
    if (typeof value === "number") {
      // Adding zero turns -0 into 0, as JSON does.
      return Number.isFinite(value) ? value + 0 : refuse(`${z.core.toDotPath(path)} is not a finite number.`);
    }
    if (typeof value !== "object" || value === null) return value ?? null;
    if (Array.isArray(value)) return value.map((item, index) => child(index, item));
    const result: Record<string, unknown> = {};
    for (const [key, item] of Object.entries(value)) if (item !== undefined) result[key] = child(key, item);
    return result;
  }

  const value = copy(root);
  return { value, bytes };
}
