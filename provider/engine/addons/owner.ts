import { randomBytes } from "node:crypto";
import type { Manifest } from "./manifest.js";

/** Whose objects these are. Only `id` is compared: the rest is for people, and for moves within a stack. */
export interface Owner {
  /** It ends the name of a ConfigMap. Addons whose ids are from `newOwnerId` know each other by the stack's part. */
  readonly id: string;
  /** `organization/project/stack`, or `cluster` for the addons in a cluster's own set. */
  readonly stack: string;
  readonly name: string;
}

/** What the other addons of the same program declare for this cluster. */
export interface OtherAddons {
  /** The declared objects of each addon, by its name. */
  readonly declared: readonly { name: string; objects: readonly Manifest[] }[];
  /** The addons whose arguments are not known yet. */
  readonly pending: readonly string[];
}

export const NO_OTHERS: OtherAddons = { declared: [], pending: [] };

export const randomId = (): string => randomBytes(6).toString("hex");

/** `stackId` is a `randomId`. */
export const newOwnerId = (stackId: string): string => `${stackId}-${randomId()}`;

export const stackIdOf = ({ id }: Owner): string | undefined => /^([\da-f]{12})-[\da-f]{12}$/.exec(id)?.[1];

/** Whether the id is made from names alone, as in release 0.1. */
export const mayBeShared = ({ id }: Owner): boolean => /^[\da-f]{12}$/.test(id);

/** By their ids where both have one, and else by name. */
export const isSameStack = (a: Owner, b: Owner): boolean =>
  stackIdOf(a) && stackIdOf(b) ? stackIdOf(a) === stackIdOf(b) : a.stack === b.stack;
