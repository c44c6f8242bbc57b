// The addon engine on a test API server, with no Pulumi.
import { converge } from "../../provider/engine/addons/converge.js";
import { withSession } from "../../provider/engine/addons/live/session.js";
import { refresh } from "../../provider/engine/addons/refresh.js";
import { remove } from "../../provider/engine/addons/remove.js";
import { render } from "../../provider/engine/addons/render.js";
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

export function rendered(args: object, setting = {}, operation = quietOperation()) {
  const usual = { kubernetesVersion: KUBERNETES_VERSION, release: "test", sources: {}, secrets: [], kept: {} };
  return render(parse(addonSchema, args), { ...usual, namespace: "default", ...setting }, operation);
}

/** An addon whose objects go to the namespace of its own name. */
export class TestAddon {
  readonly warnings: string[] = [];
  objects = {};

  constructor(
    readonly server: ApiServer,
    readonly name: string,
    readonly waiting = { timeoutSeconds: 60, skipAwait: true },
  ) {}

  inSession(verb) {
    const { name, objects } = this;
    const addon = { owner: { id: name, stack: `stack-${name}`, name }, objects, createNamespace: name };
    const operation = quietOperation({ warn: (text) => this.warnings.push(text) });
    const context = readContext(this.server.kubeconfig, undefined, ".");
    return withSession(context, this.waiting, operation, (session) => verb(session, addon));
  }

  async up(args: object) {
    this.objects = (await rendered(args, { namespace: this.name })).objects;
    return this.inSession(converge);
  }

  refresh() {
    return this.inSession(refresh);
  }

  remove() {
    return this.inSession(remove);
  }

  kubectl(...args: string[]) {
    return this.server.kubectl([`--namespace=${this.name}`, ...args]);
  }

  async get(what: string) {
    return JSON.parse(await this.kubectl("get", what, "--output=json"));
  }
}
