// What `kubectl apply` would make of a live object, for the edits that server-side apply cannot express.
import { isRecord } from "../../base/unknown.js";
import { isBuiltIn } from "../built-in-kinds.js";
import { type Edits, editsAt, itemIds } from "../edits.js";
import type { Manifest } from "../manifest.js";
import { pairItems } from "./held-fields.js";
import { isFilledByController, ManagedField } from "./managed-fields.js";

type Fields = Record<string, unknown>;

/** The server takes only one field of each group. */
const ONE_OF: [parent: RegExp, group: RegExp][] = [
  [/\.env$/, /^(value|valueFrom)$/],
  [/\.env\.valueFrom$/, /Ref$/],
  [/(Probe|\.postStart|\.preStop)$/, /^(exec|httpGet|tcpSocket|grpc|sleep)$/],
  [/spec\.volumes$/, /^(?!name$)/],
];

/** Whether a field that is not declared, such as a default, cannot stand beside those that are. */
function isRuledOut({ apiVersion, kind }: Manifest, parent: string, key: string, declared: Fields): boolean {
  if (!isBuiltIn(apiVersion)) return false;
  if (key === "rollingUpdate") return kind !== "DaemonSet" && ["Recreate", "OnDelete"].includes(String(declared.type));
  const group =
    kind === "PodDisruptionBudget" ? /^(minAvailable|maxUnavailable)$/ : ONE_OF.find(([at]) => at.test(parent))?.[1];
  return (
    group?.test(key) === true && Object.keys(declared).some((other) => group.test(other) && declared[other] !== "")
  );
}

const isEmpty = (value: unknown): boolean => typeof value === "object" && Object.keys(value ?? {}).length === 0;

export interface Merged {
  readonly object: Manifest;
  /** Whether a server-side apply removes all that has to go. It leaves defaults, and what others have set too. */
  readonly canBeApplied: boolean;
}

export function merged(body: Manifest, live: Manifest, all: Edits): Merged {
  let canBeApplied = true;
  function remove(field: ManagedField): undefined {
    canBeApplied &&= field.goesWhenOmitted;
  }

  /** What stays of a live value that the body does not name. */
  function leftOf(actual: unknown, field: ManagedField, edits: Edits | undefined, isDropped: boolean): unknown {
    if (isDropped) return isFilledByController(body, field, undefined) ? actual : remove(field);
    if (field.goesWhenOmitted) return undefined;
    if (typeof edits !== "object" && !field.wasApplied) return actual;
    if (field.isAtomic) return edits && edits !== true ? remove(field) : actual;
    return merge(Array.isArray(actual) ? [] : {}, actual, field, edits);
  }

  function inMap(declared: Fields, actual: Fields, field: ManagedField, edits: Edits | undefined): Fields {
    const entries = Object.entries(actual).map(([key, value]) => {
      const [child, edited] = [field.child(key), editsAt(edits, key)];
      if (Object.hasOwn(declared, key)) {
        const result = merge(declared[key], value, child, edited);
        // Server-side apply makes a null of what it has emptied.
        canBeApplied &&= !isEmpty(result) || isEmpty(value);
        return [key, result];
      }
      if (isRuledOut(body, field.path.join("."), key, declared)) return [key, remove(child)];
      return [key, leftOf(value, child, edited, edited === true && edits !== true)];
    });
    return { ...declared, ...Object.fromEntries(entries.filter(([, value]) => value !== undefined)) };
  }

  function inList(declared: unknown[], actual: unknown[], field: ManagedField, edits: Edits | undefined): unknown[] {
    if (field.isSet) {
      const rest = actual.filter((item) => !declared.includes(item));
      return [...declared, ...rest.filter((item) => !field.item(item).isOnlyOurs || remove(field.item(item)))];
    }
    const pairs = field.itemKeys && pairItems(declared, actual, field);
    if (!pairs) return declared;
    const [ids, liveIds] = [itemIds(declared), itemIds(actual)];
    const items = declared.map((item, at) =>
      merge(item, actual[pairs[at] as number], field.item(item), editsAt(edits, ids?.[at] ?? "")),
    );
    for (const [at, item] of actual.entries()) {
      if (pairs.includes(at)) continue;
      const isDropped = typeof edits === "object" && editsAt(edits, liveIds?.[at] ?? "") === true;
      if (isDropped || field.item(item).wasApplied) remove(field.item(item));
      else items.splice(at, 0, item);
    }
    return items;
  }

  function merge(declared: unknown, actual: unknown, field: ManagedField, edits: Edits | undefined): unknown {
    if (Array.isArray(declared) && Array.isArray(actual)) return inList(declared, actual, field, edits);
    if (!isRecord(declared) || !isRecord(actual)) return declared;
    // A map that was declared empty looks atomic, and may hold defaults that are now ruled out.
    if (!field.isAtomic) return inMap(declared, actual, field, edits);
    canBeApplied &&= !Object.keys(actual).some(
      (key) => !Object.hasOwn(declared, key) && isRuledOut(body, field.path.join("."), key, declared),
    );
    return declared;
  }

  const object = inMap(body, live, ManagedField.rootOf(live), all) as Manifest;
  Reflect.deleteProperty(object.metadata, "managedFields");
  return { object, canBeApplied };
}
