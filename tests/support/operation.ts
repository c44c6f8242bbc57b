import type { Operation } from "../../provider/engine/base/operation.js";

/** An operation that reports to nobody, unless `fields` says otherwise. */
export const quietOperation = (fields: Partial<Operation> = {}): Operation => ({
  signal: new AbortController().signal,
  projectDirectory: process.cwd(),
  env: process.env,
  status: () => undefined,
  warn: () => undefined,
  ...fields,
});
