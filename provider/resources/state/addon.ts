// An `Addon`'s arguments keep their names. Each field of the engine's types has a key beside them.
import { addons, UNKNOWN } from "../../engine/index.js";
import { withSecrets } from "../envelope.js";
import { withUnpackedManifests } from "../packed-manifests.js";
import { argumentsIn, type Props } from "../provider.js";
import type { AddonPins } from "./addon-identity.js";
import { fieldsIn, type Keys, outputsSchema, propsOf } from "./schema.js";

/** What only the program knows, and a preview needs in order to weigh the cluster's refusals. */
export interface PreviewFacts {
  /** Where the program tells of its other addons. It is not that of an update, which may be running too. */
  readonly channel: string;
  /** Other resources come before the addon, and may make what it needs. */
  readonly hasDependencies: boolean;
  /** An output of its `LocalCluster`, unknown while that is about to change. */
  readonly clusterNodes?: unknown;
}

/** What the constructor sends to `check` beside the arguments. */
interface Sent {
  /** Its id is made from names, and is the same in every run. */
  readonly __owner: addons.Owner;
  readonly __secrets?: addons.AddonRequest["secrets"];
  readonly __cluster?: addons.AddonRequest["cluster"];
  readonly __exactVersion?: string;
  readonly __fromCluster?: Omit<addons.ClusterSettings, "name"> & { readonly urn?: string };
  readonly __pins?: AddonPins | typeof UNKNOWN;
  readonly __isPreview?: boolean;
  readonly __preview?: Partial<PreviewFacts>;
}

/** Of those, these are not stored. */
const FOR_CHECK_ALONE = ["__fromCluster", "__pins", "__isPreview", "__preview"];

/** What only Pulumi needs to know of an addon. */
export interface ResourceFields {
  readonly urn?: string;
  /** Where the program tells of its addons. */
  readonly channel?: string;
  /** What the program knows the addon by. */
  readonly idInProgram?: string;
  readonly replaceOnChanges?: readonly string[];
  /** The arguments that `replaceOnChanges` names and `objects` stands for, as text. It is secret. */
  readonly watched?: string;
  /** The paths in `replaceOnChanges` that `check` has found changed. */
  readonly replacedFor?: readonly string[];
}

export type AddonInputs = addons.RenderedAddon & ResourceFields;
export type AddonOutputs = addons.AddonState & ResourceFields;

const RESOURCE_KEYS: Keys<ResourceFields> = {
  urn: "__urn",
  channel: "__channel",
  idInProgram: "__mark",
  replaceOnChanges: "__replaceOnChanges",
  watched: "__watched",
  replacedFor: "__replacedFor",
};

const INPUT_KEYS: Keys<Omit<AddonInputs, "args">> = {
  ...RESOURCE_KEYS,
  owner: "__owner",
  cluster: "__cluster",
  placement: "__placement",
  secrets: "__secrets",
  objects: "objects",
  hooks: "hooks",
  secretPaths: "__secretPaths",
  shared: "__shared",
  digests: "__digests",
  kept: "__kept",
  lacksCluster: "__isBlind",
  release: "__release",
  kubernetesVersion: "__renderedFor",
  target: "__target",
  allowDataLoss: "__allowDataLoss",
  clusterTimeoutSeconds: "__timeoutSeconds",
  hasDrifted: "__hasDrifted",
};

/** The outputs are the inputs, and these. */
const OUTPUT_KEYS: Keys<Omit<AddonOutputs, keyof AddonInputs>> = {
  resources: "resources",
  run: "__run",
  storedSchemas: "__storedSchemas",
  unfinished: "__unfinished",
};

const schema = outputsSchema<Props>("Addon");

const without = (props: Props, keys: readonly string[]): Props =>
  Object.fromEntries(Object.entries(props).filter(([key]) => !keys.includes(key)));

export interface AddonGiven extends ResourceFields {
  readonly request: addons.AddonRequest;
  /** Absent in an update. */
  readonly preview?: Partial<PreviewFacts>;
}

/** What the program has sent. Until its `AddonIdentity` is made, an addon keeps the owner id that it has. */
export function readGiven(news: Props, previous?: AddonInputs): AddonGiven {
  const { __owner, __secrets, __cluster, __exactVersion, __fromCluster, __pins, ...sent } = news as Props & Sent;
  const pins = __pins === UNKNOWN ? undefined : __pins;
  return {
    ...fieldsIn(news, RESOURCE_KEYS),
    idInProgram: __owner.id,
    preview: sent.__isPreview ? (sent.__preview ?? {}) : undefined,
    request: {
      owner: { ...__owner, id: pins?.ownerId ?? previous?.owner.id ?? __owner.id },
      args: argumentsIn(withUnpackedManifests(news)),
      secrets: __secrets,
      cluster: __cluster,
      clusterSettings: { ...__fromCluster, name: __fromCluster?.urn, exactVersion: __exactVersion },
      placement: pins?.placement,
    },
  };
}

export const readInputs = (props: Props): AddonInputs => ({
  ...fieldsIn<Omit<AddonInputs, "args">>(props, INPUT_KEYS),
  args: argumentsIn(props, ["objects", "hooks", "resources"]),
});

export function readOutputs(stored: Props): AddonOutputs {
  const props = schema.read(stored);
  return { ...readInputs(props), ...fieldsIn<Omit<AddonOutputs, keyof AddonInputs>>(props, OUTPUT_KEYS) };
}

/** `props`, which have the arguments, with these fields. */
export const writeInputs = (props: Props, fields: Partial<AddonInputs>): Props => ({
  ...without(props, [...addons.RENDERED_AWAY, ...FOR_CHECK_ALONE]),
  ...propsOf<Omit<AddonInputs, "args">>(fields, INPUT_KEYS),
});

export const writeOutputs = (inputs: Props, state: addons.AddonState): Props =>
  schema.write({ ...inputs, ...propsOf<Omit<AddonOutputs, keyof AddonInputs>>(state, OUTPUT_KEYS) });

export const inputsAmong = (stored: Props): Props => without(schema.read(stored), Object.values(OUTPUT_KEYS));

/** For Pulumi, with each secret in its envelope. */
export async function sealed(props: Props): Promise<Props> {
  const others = [[INPUT_KEYS.kept], [INPUT_KEYS.watched], ["repositoryOpts", "password"]];
  return withSecrets(props, [...(await addons.secretPathsOf(readInputs(props))), ...others]) as Props;
}
