// The library. The Pulumi resources and the command line import this file, and nothing else of the engine.
// Users' programs load it too, so it stays light: a verb loads its code when it is first called.
export { codeOf, InputError, messageOf, PermanentError } from "./base/errors.js";
export { fingerprint } from "./base/fingerprint.js";
export type { Operation } from "./base/operation.js";
export { containsUnknown, isRecord, type Path, UNKNOWN, valueAt } from "./base/unknown.js";
