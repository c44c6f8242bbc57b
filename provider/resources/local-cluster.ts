import {
  all,
  type CustomResourceOptions,
  getProject,
  getStack,
  type Inputs,
  mergeOptions,
  type Output,
  output,
} from "@pulumi/pulumi";
import { clusterArgs, fingerprint, type Identity, type PublicFacts, type RegistryHosts } from "../engine/index.js";
import type { LocalClusterArgs } from "./cluster-args.js";
import { type ClusterLink, LINK } from "./cluster-link.js";
import { companionInputs, companionOptions } from "./companions.js";
import { DynamicResource, resourceHash } from "./dynamic-resource.js";
import { secretPaths, withSecretKeys, withSecretLogins, withSecretProxy } from "./secret-paths.js";

const WEBHOOKS = ["authenticationWebhook", "authorizationWebhook", "imagePolicyWebhook"];
const SECRET_SETTINGS = ["certificateAuthority", "staticTokens", ...WEBHOOKS];

/** Pins what `stable` or `1.34` stood for. It changes only with that text, so its output stays known. */
class ClusterVersion extends DynamicResource {
  declare readonly version: Output<string>;

  constructor(name: string, args: LocalClusterArgs, options: CustomResourceOptions) {
    const { kubernetesVersion, nodeImage, sources, proxy, trustedCaCertificates, driver, restoreFrom } = args;
    const inputs = { kubernetesVersion, nodeImage, sources, proxy, trustedCaCertificates, driver, restoreFrom };
    super(
      "ClusterVersion",
      name,
      { ...companionInputs(inputs, options), version: undefined, __secrets: secretPaths(inputs) },
      companionOptions("LocalCluster", "ClusterVersion", options),
    );
  }
}

/** Holds the keys, subnets and port. It is never updated, so the kubeconfig stays known while an edit is previewed. */
class ClusterIdentity extends DynamicResource {
  declare readonly __identity: Output<Identity>;
  declare readonly __kubeconfig: Output<string>;
  declare readonly __facts: Output<PublicFacts>;

  constructor(name: string, args: LocalClusterArgs, version: Output<string>, options: CustomResourceOptions) {
    const inputs: Inputs = {
      ...companionInputs(args, options),
      __exactVersion: version,
      __defaultName: `${getProject()}-${getStack()}-${name}`,
      __owner: resourceHash(name, options).apply((hash) => fingerprint([hash, process.cwd()])),
      __replaceOnChanges: options.replaceOnChanges,
      __secrets: secretPaths(args),
      ...{ __identity: undefined, __kubeconfig: undefined, __facts: undefined },
    };
    super("ClusterIdentity", name, inputs, {
      ...companionOptions("LocalCluster", "ClusterIdentity", options),
      additionalSecretOutputs: ["__identity", "__kubeconfig"],
      deleteBeforeReplace: true,
    });
  }
}

/** From the arguments, so that image names made with it stay known while an edit is previewed. */
async function registryIn(addons: unknown): Promise<RegistryHosts | undefined> {
  // The schemas take a while to load.
  return JSON.stringify(addons ?? "").includes("registry") ? clusterArgs.registryOf(addons) : undefined;
}

export interface NodeInfo {
  readonly name: string;
  readonly role: "control-plane" | "worker";
  readonly address: string;
}

/** A kubeadm cluster. An edit changes the same cluster, and keeps its data and its kubeconfig. */
export class LocalCluster extends DynamicResource {
  /** An administrator's kubeconfig, as text. It is a secret, and stays the same for as long as the cluster exists. */
  declare readonly kubeconfig: Output<string>;
  /** New with each creation. */
  declare readonly clusterId: Output<string>;
  declare readonly clusterName: Output<string>;
  /** `localcluster-<name>`. */
  declare readonly contextName: Output<string>;
  /** The API's URL, as this machine reaches it. */
  declare readonly endpoint: Output<string>;
  /** The API, as nodes reach it. */
  declare readonly internalEndpoint: Output<{ host: string; port: number }>;
  /** The CA's certificate, in PEM. */
  declare readonly certificateAuthority: Output<string>;
  /** With two IP families, two subnets with a comma between. */
  declare readonly podSubnet: Output<string>;
  declare readonly serviceSubnet: Output<string>;
  /** The exact version, such as `1.34.3`. Unknown while an edit is previewed. */
  declare readonly kubernetesVersion: Output<string>;
  /** The nodes in `controlPlanes` and `workers`. Unknown while an edit is previewed. */
  declare readonly nodes: Output<NodeInfo[]>;
  /** The file that `kubeconfigFile` was merged into. Unknown while an edit is previewed. */
  declare readonly kubeconfigPath: Output<string | undefined>;
  /** A short digest of each of `images`. In a pod's annotations, it restarts the pod when the image changes. */
  declare readonly imageContents: Output<Record<string, string>>;
  /** Where the `registry` addon is, if it is on. */
  declare readonly registry: Output<RegistryHosts | undefined>;
  declare private readonly __hostKeys: Output<unknown>;
  declare readonly [LINK]: ClusterLink;

  constructor(name: string, given: LocalClusterArgs = {}, options: CustomResourceOptions = {}) {
    const args = {
      ...given,
      registries: withSecretKeys(given.registries, ["auth"]),
      security: withSecretKeys(given.security, SECRET_SETTINGS),
      etcd: withSecretKeys(given.etcd, ["external"]),
      proxy: withSecretProxy(given.proxy),
      controlPlanes: withSecretLogins(given.controlPlanes),
      workers: withSecretLogins(given.workers),
      nodeDefaults: withSecretLogins(given.nodeDefaults),
    };
    const { version } = new ClusterVersion(name, args, options);
    const identity = new ClusterIdentity(name, args, version, options);
    const inputs: Inputs = {
      kubernetesVersion: undefined,
      kubeconfigPath: undefined,
      imageContents: undefined,
      nodes: undefined,
      __hostKeys: undefined,
      ...args,
      __identity: identity.__identity,
      __exactVersion: version,
      __replaceOnChanges: options.replaceOnChanges,
      __secrets: secretPaths(args),
    };
    const own = { additionalSecretOutputs: ["__args", "__findings", "__identity"], deleteBeforeReplace: true };
    super("LocalCluster", name, inputs, mergeOptions(options, own));

    const onceUp = <T>(value: Output<T>): Output<T> => all([this.id, value]).apply(([, known]) => known as T);
    const facts = onceUp(identity.__facts);
    const kubeconfig = onceUp(identity.__kubeconfig);
    const link: ClusterLink = {
      identity: onceUp(identity.__identity),
      kubeconfig,
      version,
      args,
      hostKeys: this.__hostKeys,
    };
    Object.assign(this, {
      kubeconfig,
      clusterId: facts.clusterId,
      clusterName: facts.clusterName,
      contextName: facts.contextName,
      endpoint: facts.endpoint,
      internalEndpoint: facts.internalEndpoint,
      certificateAuthority: facts.certificateAuthority,
      podSubnet: facts.podSubnet,
      serviceSubnet: facts.serviceSubnet,
      registry: onceUp(output(args.addons).apply(registryIn)),
      [LINK]: link,
    });
  }
}
