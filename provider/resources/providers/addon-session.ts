// From an addon's inputs or state to the engine's `Addon`, on its cluster.
import type { Addon } from "../../engine/addons/converge.js";
import type { OtherAddons, Owner } from "../../engine/addons/live/ownership.js";
import type { Session, Waiting } from "../../engine/addons/live/session.js";
import type { Operation } from "../../engine/operation.js";
import { flag, timeoutSeconds } from "../../engine/spec/scalars.js";
import { announcedAddons } from "../program-addons.js";
import type { Props } from "../provider.js";
import { renderedInputs } from "./addon-check.js";
import { objectsIn, redactorFor } from "./addon-secrets.js";
import { sharedIn } from "./addon-shared.js";
import { markIn, onItsCluster } from "./addon-target.js";

function shareCluster(one: Props, other: Props): boolean {
  const [a, b] = [markIn(one), markIn(other)];
  return a.clusterUid && b.clusterUid ? a.clusterUid === b.clusterUid : a.address === b.address;
}

/** What the program's other addons declare for the same cluster. */
async function otherAddons(operation: Operation, inputs: Props): Promise<OtherAddons> {
  const { name: own } = inputs.__owner as Owner;
  const quiet = { ...operation, status: () => undefined };
  const [declared, pending]: [OtherAddons["declared"][number][], string[]] = [[], []];
  for (const { name, inputs: theirs } of await announcedAddons(String(inputs.__channel))) {
    if ((theirs?.__owner as Owner | undefined)?.id === inputs.__mark || (!theirs && name === own)) continue;
    const other = theirs && (await renderedInputs(quiet, {}, theirs).catch(() => undefined));
    if (!other) pending.push(name);
    else if (shareCluster(other, inputs)) declared.push({ name, objects: Object.values(objectsIn(other)) });
  }
  return { declared, pending };
}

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

const waitingIn = (props: Props): Waiting => ({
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
