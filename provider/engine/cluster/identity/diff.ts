import { messageOf } from "../../base/errors.js";
import type { Operation } from "../../base/operation.js";
import type { Identity } from "../../spec/identity.js";
import { identityChanges } from "../../spec/identity-changes.js";
import type { Arguments } from "../state.js";

export interface IdentityState {
  readonly identity: Identity;
  /** The last refresh found none of its nodes. */
  readonly isLost?: boolean;
}

/** The refresh that found no node may have asked another engine. */
async function isStillLost(identity: Identity, operation: Operation): Promise<boolean> {
  const { isLost } = await import("../lifecycle.js");
  return isLost(identity, operation).catch((error: unknown) => {
    operation.warn(`Not replaced, though the last refresh found no node: ${messageOf(error)}`);
    return false;
  });
}

/** Why the cluster has to be replaced by an empty one: the arguments that ask for another identity, and `lost`. */
export async function diff(state: IdentityState, args: Arguments, operation: Operation): Promise<string[]> {
  const changes = identityChanges(state.identity, args, operation.projectDirectory);
  return [
    ...changes.filter(({ change }) => change === "replaces").map(({ path }) => String(path[0])),
    ...(state.isLost && (await isStillLost(state.identity, operation)) ? ["lost"] : []),
  ];
}
