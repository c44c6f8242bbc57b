import {
  type Arguments,
  type CheckedCluster,
  type ClusterPreview,
  type ClusterState,
  type Identity,
  isRecord,
  type MaybeUnknown,
  type Path,
  UNKNOWN,
} from "../../engine/index.js";
import { asSecret, withSecrets } from "../envelope.js";
import { argumentsIn, type Props } from "../provider.js";
import { outputsSchema } from "./schema.js";

/** Beside the user's arguments. */
interface Inputs extends Findings {
  readonly __identity?: MaybeUnknown<Identity>;
  readonly __secrets?: readonly Path[];
}

/** What `check` adds to the inputs. */
interface Findings {
  readonly __exactVersion?: string;
  /** For `localcluster bundle`. A preview hides the nodes when they hold a login. */
  readonly __driver?: string;
  readonly components?: CheckedCluster["components"];
  readonly __etcdOf?: string;
  readonly addonOutline?: unknown;
  readonly __addons?: unknown;
  readonly imageContents?: CheckedCluster["imageContents"];
  readonly __authorities?: string;
  readonly __mounts?: string;
}

interface Outputs {
  readonly __identity: Identity;
  readonly __exactVersion: string;
  /** Under one secret key, since any of them may have been a secret. */
  readonly __args: Arguments;
  readonly __findings?: string;
  readonly __neverRan?: true;
  readonly __hostKeys?: ClusterState["hostKeys"];
  readonly __nodeNames?: ClusterState["nodeNames"];
  readonly __nodeFiles?: string;
  readonly __unfinished?: true;
  readonly problems?: readonly string[];
  readonly kubernetesVersion: string;
  readonly imageContents: ClusterState["imageContents"];
  readonly kubeconfigPath?: string;
  readonly nodes: ClusterState["nodes"];
}

export const SECRET_OUTPUTS: (keyof Outputs)[] = ["__args", "__findings", "__identity"];

/** The findings that a preview shows. Release 0.1 had `addonObjects`. */
const SHOWN = ["components", "addonOutline", "addonObjects", "imageContents"];

/** Secrets in these reach the components as flags or settings. All others are in files. */
const IN_THE_OPEN =
  /^(featureGates|extraArgs|kubeadmConfigPatches|componentPatches|nodeDefaults(?!\.ssh)|security\.oidc|etcd(\.image)?$)/;
const USUAL_IMAGE = /^(registry\.k8s\.io\/kube-|that of )/;

const outputs = outputsSchema<Outputs>("LocalCluster");

/** Nothing while it is unknown. */
export const identityIn = ({ __identity }: Inputs): Identity | undefined =>
  isRecord(__identity) ? (__identity as Identity) : undefined;

export function readInputs(props: Props): CheckedCluster {
  const inputs: Inputs = props;
  return {
    args: argumentsIn(props, SHOWN),
    identity: identityIn(inputs),
    version: String(inputs.__exactVersion),
    components: inputs.components,
    etcdOf: inputs.__etcdOf,
    imageContents: inputs.imageContents,
    authoritiesHash: inputs.__authorities,
    mountsHash: inputs.__mounts,
  };
}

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
  const { __secrets: secrets = [] }: Inputs = given;
  const findings: Findings = {
    __exactVersion: checked.version,
    __driver: checked.driver,
    components: checked.components,
    __etcdOf: checked.etcdOf,
    addonOutline: checked.addons?.outline ?? UNKNOWN,
    __addons: checked.addons?.hash,
    imageContents: checked.imageContents,
    __authorities: checked.authoritiesHash,
    __mounts: checked.mountsHash,
  };
  const ofAddons = checked.addons && secrets.some(([key]) => key === "addons") ? [["addonOutline"], ["__addons"]] : [];
  return { ...given, ...(withSecrets(findings, [...secretsInComponents(checked, secrets), ...ofAddons]) as Props) };
}

export function readOutputs(stored: Props): ClusterState {
  const state = outputs.read(stored);
  return {
    identity: state.__identity,
    version: state.__exactVersion,
    args: state.__args,
    contentHash: state.__findings,
    established: !state.__neverRan,
    hostKeys: state.__hostKeys,
    nodeNames: state.__nodeNames,
    nodeFiles: state.__nodeFiles,
    unfinished: state.__unfinished,
    problems: state.problems,
    imageContents: state.imageContents,
    kubeconfigPath: state.kubeconfigPath,
    nodes: state.nodes,
  };
}

export function writeOutputs(state: ClusterState): Props {
  const stored = outputs.write({
    __identity: state.identity,
    __exactVersion: state.version,
    __args: state.args,
    __findings: state.contentHash,
    __neverRan: !state.established || undefined,
    __hostKeys: state.hostKeys,
    __nodeNames: state.nodeNames,
    __nodeFiles: state.nodeFiles,
    __unfinished: state.unfinished || undefined,
    problems: state.problems,
    kubernetesVersion: state.version,
    imageContents: state.imageContents ?? {},
    kubeconfigPath: state.kubeconfigPath,
    nodes: state.nodes,
  });
  return { ...stored, __args: asSecret(state.args) };
}
