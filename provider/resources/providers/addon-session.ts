// From an addon's inputs or state to the engine's `Addon`, on its cluster.
import type { Addon } from "../../engine/addons/addon.js";
import type { Session, SessionOptions } from "../../engine/addons/live/session.js";
import type { OtherAddons, Owner } from "../../engine/addons/owner.js";
import type { Operation } from "../../engine/base/operation.js";
import { flag, timeoutSeconds } from "../../engine/spec/scalars.js";
import type { Props } from "../provider.js";
import { otherAddons } from "./addon-others.js";
import { objectsIn, redactorFor } from "./addon-secrets.js";
import { sharedIn } from "./addon-shared.js";
import { onItsCluster } from "./addon-target.js";

export function addonIn(props: Props, operation: Operation): Addon {
  let others: Promise<OtherAddons> | undefined;
  return {
    owner: props.__owner as Owner,
    objects: objectsIn(props),
    hooks: objectsIn(props, "hooks"),
    shared: sharedIn(props),
    createNamespace: flag.parse(props.createNamespace ?? false) ? String(props.namespace).trim() : undefined,
    unfinished: props.__unfinished === true,
    others: () => (others ??= otherAddons(operation, props)),
  };
}

const waitingIn = (props: Props): SessionOptions => ({
  timeoutSeconds: timeoutSeconds.parse(props.timeoutSeconds ?? props.__timeoutSeconds ?? undefined),
  skipAwait: flag.parse(props.skipAwait ?? false),
});

export function inSession<T>(
  operation: Operation,
  props: Props,
  task: (session: Session, addon: Addon) => Promise<T>,
  waiting = waitingIn(props),
): Promise<T> {
  const redacted = redactorFor(props);
  const status = (text: string): void => operation.status(redacted(text));
  return onItsCluster({ ...operation, status }, props, waiting, (session) => task(session, addonIn(props, operation)));
}
