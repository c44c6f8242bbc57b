// A change to any of these restarts the components that it concerns, one at a time. One that fails is taken back.
import type { Input } from "@pulumi/pulumi";
import type { Dictionary, List } from "./node-args.js";

/** Such as `{ v: 2 }`. A list repeats the flag. */
export type FlagArgs = Dictionary<string | number | boolean | readonly Input<string>[]>;

export interface ExtraArgs {
  apiServer?: FlagArgs;
  controllerManager?: FlagArgs;
  scheduler?: FlagArgs;
  etcd?: FlagArgs;
  kubelet?: FlagArgs;
  /** Logging flags, and the common ones that stand for a field of its configuration. */
  kubeProxy?: FlagArgs;
}

export interface ComponentPatchArgs {
  target: Input<
    | "kube-apiserver"
    | "kube-controller-manager"
    | "kube-scheduler"
    | "etcd"
    | "kubeletconfiguration"
    | "corednsdeployment"
  >;
  /** Default: `strategic`. */
  type?: Input<"strategic" | "merge" | "json">;
  /** YAML, or the object. */
  patch: Input<string | object>;
}

export interface StaticTokenArgs {
  token: Input<string>;
  user: Input<string>;
  /** Default: the user's name. */
  uid?: Input<string>;
  groups?: List<string>;
}

export interface OidcArgs {
  issuerUrl: Input<string>;
  clientId: Input<string>;
  /** Default: `sub`. */
  usernameClaim?: Input<string>;
  usernamePrefix?: Input<string>;
  groupsClaim?: Input<string>;
  groupsPrefix?: Input<string>;
  /** The CA of the issuer's certificate. */
  ca?: Input<string>;
}

export interface WebhookArgs {
  /** Its server is the webhook's URL. The files that it names are read on this machine. */
  kubeconfig: Input<string>;
  /** How long an answer is remembered. */
  cacheSeconds?: Input<number | string>;
}

export interface AuditLogArgs {
  /** A Policy: the object, its YAML, or a path. Default: who did what, with no bodies. */
  policy?: Input<string | object>;
  /** The size at which the log is rotated. Default: 100. */
  maxSizeMb?: Input<number | string>;
  /** Default: 3. */
  maxBackups?: Input<number | string>;
  /** Default: 30. */
  maxAgeDays?: Input<number | string>;
}

/** A certificate, key or kubeconfig is its text or a path. Credentials are kept as secrets. */
export interface SecurityArgs {
  /** The cluster's CA. `cert` must include the chain up to the root. A change replaces the cluster. */
  certificateAuthority?: Input<{ cert: Input<string>; key: Input<string> }>;
  /** Bearer tokens. One that is removed is revoked. */
  staticTokens?: List<StaticTokenArgs>;
  /** Accepts the ID tokens of an OpenID Connect provider. */
  oidc?: Input<OidcArgs>;
  /** Checks the tokens that the API server does not know. */
  authenticationWebhook?: Input<WebhookArgs>;
  /** Decides on the requests that RBAC does not allow. */
  authorizationWebhook?: Input<WebhookArgs>;
  /** Allows or denies each new pod's images. `defaultAllow` admits pods while it does not answer. */
  imagePolicyWebhook?: Input<{ kubeconfig: Input<string>; defaultAllow?: Input<boolean | string> }>;
  /** Writes /var/log/kubernetes/audit.log on each control plane. */
  auditLog?: Input<boolean | AuditLogArgs>;
  /** Encrypts Secrets in etcd, including existing ones. */
  encryptSecrets?: Input<boolean | string>;
}

export interface EtcdArgs {
  /** The size limit of the database, such as `"8Gi"`. */
  quota?: Input<string>;
  /** The etcd image to run. Upgrades do not change it. */
  image?: Input<string>;
  /** Stores Events in a separate etcd. It works with one control plane only. */
  separateEvents?: Input<boolean | string>;
  /** An etcd that you run, reached over TLS. Other endpoints replace the cluster. */
  external?: Input<{ endpoints: List<string>; ca: Input<string>; cert: Input<string>; key: Input<string> }>;
}

export interface UpgradeArgs {
  /** Upgrades without checking health and feature gates first. It allows no downgrade. */
  force?: Input<boolean | string>;
  /** Allows a version such as `1.35.0-rc.1`. */
  allowPrerelease?: Input<boolean | string>;
  /** `false` leaves etcd at its version. */
  etcd?: Input<boolean | string>;
}
