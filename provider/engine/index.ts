// The library. The Pulumi resources and the command line import this file, and nothing else of the engine.
// Users' programs load it too, so it stays light: a verb loads its code when it is first called.

export { cacheDirectory } from "./base/cache.js";
export { codeOf, InputError, messageOf, PermanentError, UsageError } from "./base/errors.js";
export { fingerprint } from "./base/fingerprint.js";
export type { Operation } from "./base/operation.js";
export { chownToSudoUser } from "./base/sudo-user.js";
export { containsUnknown, isRecord, type Path, UNKNOWN, valueAt } from "./base/unknown.js";
export { projectAround } from "./base/user-path.js";
export { withDeadline } from "./base/waiting.js";
export * as bundles from "./cluster/bundle/index.js";
export * as management from "./cluster/management/index.js";
export * as snapshots from "./cluster/snapshots/index.js";
