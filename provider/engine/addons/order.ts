import { isBuiltIn } from "./built-in-kinds.js";
import { CRD, definedType, type Manifest, typeOf } from "./manifest.js";

/** Objects are applied stage by stage, and deleted in the reverse order. */
const STAGES = [
  "foundations",
  "settings",
  "bindings",
  "workloads",
  // They may make the certificates that webhooks need.
  "others' custom resources",
  "extensions",
  // They are meant to pass through those webhooks.
  "own custom resources",
] as const;
export type Stage = (typeof STAGES)[number];

const KINDS: Partial<Record<Stage, RegExp>> = {
  foundations: /^(Namespace|CustomResourceDefinition)$/,
  bindings: /^((Cluster)?RoleBinding|Secret|Service|PersistentVolumeClaim)$/,
  workloads: /^(Pod|Deployment|(Replica|Stateful|Daemon)Set|ReplicationController|(Cron)?Job|Ingress)$/,
  extensions: /^(APIService|.*WebhookConfiguration|.*AdmissionPolicy(Binding)?)$/,
};

/** The types that the CustomResourceDefinitions among `objects` define. */
export const typesDefinedBy = (objects: readonly Manifest[]): Set<string> =>
  new Set(objects.filter((object) => typeOf(object) === CRD).map(definedType));

/** Every stage in order, with its objects. Those of one stage do not depend on each other. */
export function inStages(objects: readonly Manifest[]): Map<Stage, Manifest[]> {
  const own = typesDefinedBy(objects);
  function stageOf(object: Manifest): Stage {
    if (isBuiltIn(object.apiVersion)) return STAGES.find((stage) => KINDS[stage]?.test(object.kind)) ?? "settings";
    return own.has(typeOf(object)) ? "own custom resources" : "others' custom resources";
  }
  const stages = new Map<Stage, Manifest[]>(STAGES.map((stage) => [stage, []]));
  for (const object of objects) stages.get(stageOf(object))?.push(object);
  return stages;
}
