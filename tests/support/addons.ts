// The addon engine on a test API server, with no Pulumi.
import { converge } from "../../provider/engine/addons/converge.js";
import { withSession } from "../../provider/engine/addons/live/session.js";
import { refresh } from "../../provider/engine/addons/refresh.js";
import { remove } from "../../provider/engine/addons/remove.js";
import { renderObjects } from "../../provider/engine/addons/render.js";
import { addonSchema } from "../../provider/engine/addons/spec.js";
import { readContext } from "../../provider/engine/kubernetes/kubeconfig.js";
import { parse } from "../../provider/engine/spec/validate.js";
import type { ApiServer } from "./api-server.js";
import { quietOperation } from "./operation.js";
import { KUBERNETES_VERSION } from "./programs.js";

export const configMap = (name: string, data = {}, namespace?: string) => ({
  apiVersion: "v1",
  kind: "ConfigMap",
  metadata: { name, namespace },
  data,
});

export const claim = (name: string, spec = {}, metadata = {}) => ({
  apiVersion: "v1",
  kind: "PersistentVolumeClaim",
  metadata: { name, ...metadata },
  spec: { storageClassName: "", accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Mi" } }, ...spec },
});

/** A volume that the controller manager binds to one claim. */
export const volumeFor = (namespace: string, name: string) => ({
  apiVersion: "v1",
  kind: "PersistentVolume",
  metadata: { name: `${namespace}-${name}` },
  spec: {
    ...{ accessModes: ["ReadWriteOnce"], capacity: { storage: "1Mi" }, hostPath: { path: "/nowhere" } },
    claimRef: { namespace, name },
  },
});

export const definition = (group: string) => ({
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: `things.${group}` },
  spec: {
    ...{ group, scope: "Namespaced", names: { plural: "things", kind: "Thing" } },
    versions: [
      {
        ...{ name: "v1", served: true, storage: true },
        schema: { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } },
      },
    ],
  },
});

export const thing = (group: string, name: string, rest = {}) => ({
  apiVersion: `${group}/v1`,
  kind: "Thing",
  metadata: { name },
  ...rest,
});

export function rendered(args: object, setting = {}, operation = quietOperation()) {
  const usual = { kubernetesVersion: KUBERNETES_VERSION, release: "test", sources: {}, secrets: [], kept: {} };
  return renderObjects(parse(addonSchema, args), { ...usual, namespace: "default", ...setting }, operation);
}

/** An addon whose objects go to the namespace of its own name. */
export class TestAddon {
  readonly warnings: string[] = [];
  objects = {};
  hooks = {};
  allowDataLoss = false;
  namespace: string;

  constructor(
    readonly server: ApiServer,
    readonly name: string,
    readonly waiting = { timeoutSeconds: 60, skipAwait: true },
  ) {
    this.namespace = name;
  }

  inSession(verb, consent = { allowDataLoss: this.allowDataLoss }) {
    const { name, objects, hooks } = this;
    const addon = {
      owner: { id: name, stack: `stack-${name}`, name },
      objects,
      hooks,
      createNamespace: this.namespace,
    };
    const operation = quietOperation({ warn: (text) => this.warnings.push(text) });
    const context = readContext(this.server.kubeconfig, undefined, ".");
    return withSession(context, this.waiting, operation, (session) => verb({ ...session, consent }, addon));
  }

  async up(args: object) {
    this.objects = (await rendered(args, { namespace: this.namespace })).objects;
    return this.inSession(converge);
  }

  refresh() {
    return this.inSession(refresh);
  }

  remove() {
    return this.inSession(remove, { destroying: true });
  }

  kubectl(...args: string[]) {
    return this.server.kubectl([`--namespace=${this.namespace}`, ...args]);
  }

  async get(what: string) {
    return JSON.parse(await this.kubectl("get", what, "--output=json"));
  }
}
