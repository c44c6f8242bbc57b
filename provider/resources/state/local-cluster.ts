import {
  type CheckedCluster,
  type ClusterPreview,
  type ClusterState,
  type Identity,
  isRecord,
  type Path,
  UNKNOWN,
} from "../../engine/index.js";
import { asSecret, secretPathsIn, withSecrets } from "../envelope.js";
import { argumentsIn, type Props } from "../provider.js";
import { fieldsIn, type Keys, outputsSchema, propsOf } from "./schema.js";

/** What `check` adds to the user's arguments. */
type Findings = Omit<CheckedCluster, "args" | "identity">;

/** A `ClusterNode` has these too. */
export const LOCAL_CONTENTS_KEYS = {
  imageContents: "imageContents",
  authoritiesHash: "__authorities",
  mountsHash: "__mounts",
};

const INPUT_KEYS: Keys<Findings> = {
  version: "__exactVersion",
  components: "components",
  etcdOf: "__etcdOf",
  ...LOCAL_CONTENTS_KEYS,
};

/** `contentHash` stands for the findings that are left out. `established` is stored as `__neverRan`. */
type Outputs = Omit<ClusterState, "components" | "etcdOf" | "authoritiesHash" | "mountsHash" | "established">;

const OUTPUT_KEYS: Keys<Outputs> = {
  identity: "__identity",
  version: "__exactVersion",
  args: "__args",
  contentHash: "__findings",
  hostKeys: "__hostKeys",
  nodeNames: "__nodeNames",
  nodeFiles: "__nodeFiles",
  unfinished: "__unfinished",
  problems: "problems",
  imageContents: "imageContents",
  kubeconfigPath: "kubeconfigPath",
  nodes: "nodes",
};

/** The findings that a preview shows. Release 0.1 had `addonObjects`. */
const SHOWN = ["components", "addonOutline", "addonObjects", "imageContents"];

/** Secrets in these reach the components as flags or settings. All others are in files. */
const IN_THE_OPEN =
  /^(featureGates|extraArgs|kubeadmConfigPatches|componentPatches|nodeDefaults(?!\.ssh)|security\.oidc|etcd(\.image)?$)/;
const USUAL_IMAGE = /^(registry\.k8s\.io\/kube-|that of )/;

const schema = outputsSchema<Props>("LocalCluster");

/** Nothing while it is unknown. */
export const identityIn = ({ __identity }: Props): Identity | undefined =>
  isRecord(__identity) ? (__identity as unknown as Identity) : undefined;

export const readInputs = (props: Props): CheckedCluster => ({
  ...fieldsIn<Findings>(props, INPUT_KEYS),
  args: argumentsIn(props, SHOWN),
  identity: identityIn(props),
});

/** The fields of the components that may tell of a secret. */
function secretsInComponents({ components }: CheckedCluster, secrets: readonly Path[]): Path[] {
  const showsSecret = secrets.some((path) => IN_THE_OPEN.test(path.join(".")) || path.join() === "security");
  const isPublic = (key: string, value: unknown): boolean =>
    key === "version" || (key === "image" && USUAL_IMAGE.test(`${value}`));
  return Object.entries(isRecord(components) ? components : {}).flatMap(([name, entry]) =>
    Object.keys(entry)
      .filter((key) => key === "files" || (showsSecret && !isPublic(key, entry[key])))
      .map((key) => ["components", name, key]),
  );
}

/** The inputs as they were given, with what `check` has found. */
export function writeInputs(given: Props, checked: ClusterPreview): Props {
  const secrets = secretPathsIn(given);
  const findings = {
    ...propsOf<Findings>(checked, INPUT_KEYS),
    // For `localcluster bundle`. A preview hides the nodes when they hold a login.
    __driver: checked.driver,
    addonOutline: checked.addons?.outline ?? UNKNOWN,
    __addons: checked.addons?.hash,
  };
  const ofAddons = checked.addons && secrets.some(([key]) => key === "addons") ? [["addonOutline"], ["__addons"]] : [];
  return { ...given, ...(withSecrets(findings, [...secretsInComponents(checked, secrets), ...ofAddons]) as Props) };
}

export function readOutputs(stored: Props): ClusterState {
  const props = schema.read(stored);
  return { ...fieldsIn<Outputs>(props, OUTPUT_KEYS), established: !props.__neverRan };
}

export const writeOutputs = (state: ClusterState): Props =>
  schema.write({
    ...propsOf<Outputs>(state, OUTPUT_KEYS),
    // Any of the arguments may have been a secret.
    __args: asSecret(state.args),
    __neverRan: !state.established || undefined,
    kubernetesVersion: state.version,
    imageContents: state.imageContents ?? {},
  });
