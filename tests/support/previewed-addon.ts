// An `Addon` on a test API server, with the previews and refreshes that a user runs.
import { provider } from "../../provider/resources/providers/addon.js";
import { AddonResource, overTheWire } from "./addon-resource.js";
import type { ApiServer } from "./api-server.js";
import { quietOperation } from "./operation.js";

export function deployment(container = {}, spec = {}) {
  const labels = { app: "web" };
  const template = { metadata: { labels }, spec: { containers: [{ name: "main", image: "app:1", ...container }] } };
  return {
    ...{ apiVersion: "apps/v1", kind: "Deployment", metadata: { name: "web" } },
    spec: { replicas: 1, selector: { matchLabels: labels }, template, ...spec },
  };
}

export class PreviewedAddon extends AddonResource {
  readonly args;

  /** Its objects go to the namespace of its own name. */
  constructor(
    readonly server: ApiServer,
    name: string,
    args = {},
  ) {
    super(name);
    this.args = { kubeconfig: server.kubeconfig, namespace: name, createNamespace: true, skipAwait: true, ...args };
  }

  apply(objs: object[]) {
    return this.up({ ...this.args, objs });
  }

  /** What the preview refuses, or nothing. */
  preview(objs: object[], more = {}) {
    const given = this.given({ ...this.args, objs }, { __isPreview: true, ...more });
    return provider.check(quietOperation(), this.addon?.inputs ?? {}, overTheWire(given)).then(
      () => "",
      (error) => error.problems?.join("\n") ?? Promise.reject(error),
    );
  }

  /** Returns whether it found drift. */
  async refresh() {
    const warn = (text: string) => {
      throw new Error(text);
    };
    const { props, inputs } = await provider.read(quietOperation({ warn }), this.addon.id, this.addon.outs);
    this.addon = { id: this.addon.id, outs: overTheWire(props), inputs: overTheWire(inputs ?? this.addon.inputs) };
    return inputs !== undefined;
  }

  kubectl(...args: string[]) {
    return this.server.kubectl([`--namespace=${this.args.namespace}`, ...args]);
  }

  async get(what: string) {
    return JSON.parse(await this.kubectl("get", what, "--output=json"));
  }
}
