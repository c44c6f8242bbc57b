import { z } from "zod";
import { InputError } from "../base/errors.js";
import { containsUnknown, type Path, UNKNOWN, valueAt } from "../base/unknown.js";

const problem = (path: Path, message: string): string =>
  path.length > 0 ? `${z.core.toDotPath([...path])}: ${message}` : message;

function problemsIn(issue: z.core.$ZodIssue, inputs: unknown): string[] {
  if (issue.code === "unrecognized_keys") {
    const messages = issue.message.split("\n");
    return issue.keys.map((key, index) => problem([...issue.path, key], messages[index] ?? issue.message));
  }
  const value = valueAt(inputs, issue.path);
  const mayYetPass = issue.code === "invalid_type" ? value === UNKNOWN : containsUnknown(value);
  if (mayYetPass) return [];
  return [problem(issue.path, (issue.code === "invalid_key" && issue.issues[0]?.message) || issue.message)];
}

/**
 * Checks all that is known of `inputs`, and throws an `InputError` for what is wrong.
 * Returns nothing when unknown values keep the result from being built.
 */
export function validate<T>(schema: z.ZodType<T>, inputs: unknown): T | undefined {
  const result = schema.safeParse(inputs);
  const problems = result.error?.issues.flatMap((issue) => problemsIn(issue, inputs)) ?? [];
  if (problems.length > 0) throw new InputError(problems);
  return result.data;
}

/** Reads inputs that are fully known. */
export function parse<T>(schema: z.ZodType<T>, inputs: unknown): T {
  const value = validate(schema, inputs);
  if (value === undefined) throw new Error("An input is still unknown outside a preview.");
  return value;
}
