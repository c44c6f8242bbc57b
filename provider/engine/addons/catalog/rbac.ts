import type { V1PolicyRule } from "@kubernetes/client-node";
import { AGENT_GROUP } from "../../../agent/contract.js";
import type { Manifest } from "../manifest.js";
import { type App, clusterMetadataOf, labelsOf, metadataOf } from "./workloads.js";

const GROUP = "rbac.authorization.k8s.io";
const apiVersion = `${GROUP}/v1`;

type Verb = "get" | "list" | "watch" | "create" | "update" | "patch" | "delete";

/** What an informer needs. */
export const FOLLOW: Verb[] = ["list", "watch"];

export function allow(verbs: Verb[], group: string, resources: string[]): V1PolicyRule {
  return { apiGroups: [group], resources, verbs };
}

/** Roles and bindings share their names with all that the user installs, so ours have a prefix. */
const prefixed = (...parts: string[]): string => ["localcluster", ...parts].join(":");

const subjectsOf = ({ name, namespace }: App): object[] => [{ kind: "ServiceAccount", name, namespace }];

export function serviceAccount(app: App): Manifest {
  return { apiVersion: "v1", kind: "ServiceAccount", metadata: metadataOf(app) };
}

function clusterRole(name: string, labels: Record<string, string>, rules: readonly V1PolicyRule[]): Manifest {
  return { apiVersion, kind: "ClusterRole", metadata: { name, labels }, rules };
}

/** Gives the app's account a ClusterRole. The role is in the binding's name, since a binding cannot change it. */
export function clusterRoleBinding(app: App, role: string): Manifest {
  return {
    apiVersion,
    kind: "ClusterRoleBinding",
    metadata: clusterMetadataOf(app, role === prefixed(app.name) ? role : prefixed(app.name, role)),
    roleRef: { apiGroup: GROUP, kind: "ClusterRole", name: role },
    subjects: subjectsOf(app),
  };
}

/** Gives the app's account a Role that its namespace has. */
export function roleBinding(app: App, role: string): Manifest {
  return {
    apiVersion,
    kind: "RoleBinding",
    metadata: metadataOf(app, prefixed(app.name, role)),
    roleRef: { apiGroup: GROUP, kind: "Role", name: role },
    subjects: subjectsOf(app),
  };
}

/** An account for the app, with these rights in the whole cluster. */
export function accountWith(app: App, rules: readonly V1PolicyRule[]): Manifest[] {
  const role = prefixed(app.name);
  return [serviceAccount(app), clusterRole(role, labelsOf(app), rules), clusterRoleBinding(app, role)];
}

/** Gives the node agents the rights that one of their controllers needs. */
export function forAgents(controller: string, rules: readonly V1PolicyRule[]): Manifest[] {
  const app = { name: controller, namespace: "kube-system" };
  const binding = {
    ...clusterRoleBinding(app, prefixed(controller)),
    subjects: [{ apiGroup: GROUP, kind: "Group", name: AGENT_GROUP }],
  };
  return [clusterRole(prefixed(controller), labelsOf(app), rules), binding];
}

/** Adds rights to the built-in role `view`, and so to `edit` and `admin`, which contain it. */
export function addedToView(app: App, rules: readonly V1PolicyRule[]): Manifest {
  return clusterRole(prefixed(app.name, "view"), { ...labelsOf(app), [`${GROUP}/aggregate-to-view`]: "true" }, rules);
}
