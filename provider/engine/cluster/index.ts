// The verbs for a cluster's identity, for the cluster, and for a node that joins it by itself. The three have the same:
// `check` throws an `InputError` for what is wrong, `diff` says what a change means, `refresh` finds drift, and
// `guardDeletion` throws a `DataLossError` where `destroy` would. Only `create`, `update` and `destroy` change anything.
//
//   const version = await clusterArgs.resolveVersion(args, operation);
//   await identities.check({ args, version, defaultName }, operation);
//   const { identity } = await identities.create({ args, defaultName, owner }, operation);
//   let state = await clusters.create(await clusters.check({ args, identity, version }, operation), operation);
//   state = await clusters.update(state, await clusters.check({ ...state, args: edited }, operation, state), operation);
//   await clusters.destroy(state, { destroying: true }, operation);
//   await identities.destroy(identity, { destroying: true }, operation);
import { lazy } from "../base/lazy.js";

/** A cluster's name, keys, subnets and port. They are reserved before any host is made, and never updated. */
export const identities = {
  check: lazy(async () => (await import("./identity.js")).check),
  diff: lazy(async () => (await import("./identity.js")).diff),
  create: lazy(async () => (await import("./lifecycle.js")).create),
  refresh: lazy(async () => (await import("./identity.js")).refresh),
  guardDeletion: lazy(async () => (await import("./data-guard.js")).guardCluster),
  destroy: lazy(async () => (await import("./lifecycle.js")).removeEverything),
};

export const clusters = {
  check: lazy(async () => (await import("./check.js")).check),
  diff: lazy(async () => (await import("./diff.js")).diff),
  create: lazy(async () => (await import("./update.js")).create),
  update: lazy(async () => (await import("./update.js")).update),
  refresh: lazy(async () => (await import("./refresh.js")).refresh),
  guardDeletion: lazy(async () => (await import("./data-guard.js")).guardDeletion),
  destroy: lazy(async () => (await import("./destroy.js")).destroy),
};

/** A cluster's state serves as a node's `cluster`. */
export const nodes = {
  check: lazy(async () => (await import("./nodes/check.js")).check),
  diff: lazy(async () => (await import("./nodes/diff.js")).diff),
  create: lazy(async () => (await import("./nodes/update.js")).create),
  update: lazy(async () => (await import("./nodes/update.js")).update),
  refresh: lazy(async () => (await import("./nodes/inspect.js")).refresh),
  guardDeletion: lazy(async () => (await import("./nodes/inspect.js")).guardDeletion),
  destroy: lazy(async () => (await import("./nodes/update.js")).destroy),
};

/** What a front end asks about a cluster's arguments. */
export const clusterArgs = {
  parse: lazy(async () => (await import("./inputs/arguments.js")).partOf),
  resolveVersion: lazy(async () => (await import("./inputs/version.js")).resolveVersion),
  outlineAddons: lazy(async () => (await import("./inputs/addons.js")).outlineAddons),
  registryOf: lazy(async () => (await import("./inputs/registry.js")).registryOf),
  checkSecrets: lazy(async () => (await import("./inputs/secrets.js")).checkSecrets),
  redactor: lazy(async () => (await import("./inputs/secrets.js")).redactorOf),
};
