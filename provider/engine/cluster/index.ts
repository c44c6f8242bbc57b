// The verbs for a cluster. Without Pulumi, they are used like this:
//
//   const version = await clusters.resolveVersion(args, operation);
//   await identities.check({ args, version, defaultName }, operation);
//   const { identity } = await identities.create({ args, defaultName, owner }, operation);
//   let state = await clusters.create(await clusters.check({ args, identity, version }, operation), operation);
//   state = await clusters.update(state, await clusters.check({ ...state, args: edited }, operation, state), operation);
//   state = await clusters.refresh(state, operation);
//   await clusters.destroy(state, { destroying: true }, operation);
//   await identities.destroy(identity, { destroying: true }, operation);
import { lazy } from "../base/lazy.js";

export const resolveVersion = lazy(async () => (await import("../sources/desired-version.js")).desiredVersion);
export const check = lazy(async () => (await import("./check.js")).check);
export const diff = lazy(async () => (await import("./diff.js")).diff);
export const create = lazy(async () => (await import("./update.js")).create);
export const update = lazy(async () => (await import("./update.js")).update);
export const refresh = lazy(async () => (await import("./refresh.js")).refresh);
export const destroy = lazy(async () => (await import("./destroy.js")).destroy);

// What a front end asks about the arguments.
export const allowsDataLoss = lazy(async () => (await import("./inputs/known.js")).allowsDataLoss);
export const isPoweredDown = lazy(async () => (await import("./powered-down.js")).isPoweredDown);
export const outlineAddons = lazy(async () => (await import("./inputs/addons.js")).outlineAddons);
export const registryOf = lazy(async () => (await import("./inputs/registry.js")).registryOf);
export const checkSecrets = lazy(async () => (await import("./inputs/secrets.js")).checkSecrets);
export const redactor = lazy(async () => (await import("./inputs/secrets.js")).redactorOf);
