import { AGENT_GROUP } from "../../../../agent/contract.js";
import { type App, clusterMetadataOf, type KubernetesObject, type Labels, labelsOf, metadataOf } from "./object.js";

const GROUP = "rbac.authorization.k8s.io";
const apiVersion = `${GROUP}/v1`;

type Verb = "get" | "list" | "watch" | "create" | "update" | "patch" | "delete";

export interface PolicyRule {
  readonly apiGroups: readonly string[];
  readonly resources: readonly string[];
  readonly verbs: readonly Verb[];
}

/** What an informer needs. */
export const FOLLOW: readonly Verb[] = ["list", "watch"];

export function allow(verbs: readonly Verb[], group: string, resources: readonly string[]): PolicyRule {
  return { apiGroups: [group], resources, verbs };
}

/** Roles and bindings share their names with all that the user installs, so ours have a prefix. */
const prefixed = (...parts: string[]): string => ["localcluster", ...parts].join(":");

const subjectsOf = ({ name, namespace }: App): object[] => [{ kind: "ServiceAccount", name, namespace }];

export function serviceAccount(app: App): KubernetesObject {
  return { apiVersion: "v1", kind: "ServiceAccount", metadata: metadataOf(app) };
}

function clusterRole(name: string, labels: Labels, rules: readonly PolicyRule[]): KubernetesObject {
  return { apiVersion, kind: "ClusterRole", metadata: { name, labels }, rules };
}

/** Gives the app's account a ClusterRole. The role is in the binding's name, since a binding cannot change it. */
export function clusterRoleBinding(app: App, role: string): KubernetesObject {
  return {
    apiVersion,
    kind: "ClusterRoleBinding",
    metadata: clusterMetadataOf(app, role === prefixed(app.name) ? role : prefixed(app.name, role)),
    roleRef: { apiGroup: GROUP, kind: "ClusterRole", name: role },
    subjects: subjectsOf(app),
  };
}

/** Gives the app's account a Role that its namespace has. */
export function roleBinding(app: App, role: string): KubernetesObject {
  return {
    apiVersion,
    kind: "RoleBinding",
    metadata: metadataOf(app, prefixed(app.name, role)),
    roleRef: { apiGroup: GROUP, kind: "Role", name: role },
    subjects: subjectsOf(app),
  };
}

/** An account for the app, with these rights in the whole cluster. */
export function accountWith(app: App, rules: readonly PolicyRule[]): KubernetesObject[] {
  const role = prefixed(app.name);
  return [serviceAccount(app), clusterRole(role, labelsOf(app), rules), clusterRoleBinding(app, role)];
}

/** Gives the node agents the rights that one of their duties takes. */
export function forAgents(duty: string, rules: readonly PolicyRule[]): KubernetesObject[] {
  const app = { name: duty, namespace: "kube-system" };
  const binding = {
    ...clusterRoleBinding(app, prefixed(duty)),
    subjects: [{ apiGroup: GROUP, kind: "Group", name: AGENT_GROUP }],
  };
  return [clusterRole(prefixed(duty), labelsOf(app), rules), binding];
}

/** Adds rights to the built-in role `view`, and so to `edit` and `admin`, which contain it. */
export function addedToView(app: App, rules: readonly PolicyRule[]): KubernetesObject {
  return clusterRole(prefixed(app.name, "view"), { ...labelsOf(app), [`${GROUP}/aggregate-to-view`]: "true" }, rules);
}
