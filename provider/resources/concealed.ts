// A companion has the user's arguments under keys that Pulumi does not print. Each has a key of its own, because
// Pulumi tracks secrets and dependencies by key.
import type { Props } from "./provider.js";

const PREFIX = "__arg_";

const renamed = (props: Props, rename: (key: string) => string): Props =>
  Object.fromEntries(Object.entries(props).map(([key, value]) => [rename(key), value]));

export const concealedKey = (key: string): string => (key.startsWith("__") ? key : PREFIX + key);

/** All but the keys in `shown`. */
export const concealed = (props: Props, shown: readonly string[] = []): Props =>
  renamed(props, (key) => (shown.includes(key) ? key : concealedKey(key)));

export const revealed = (props: Props): Props =>
  renamed(props, (key) => (key.startsWith(PREFIX) ? key.slice(PREFIX.length) : key));
