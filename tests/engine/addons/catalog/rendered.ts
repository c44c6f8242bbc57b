// Renders catalog addons, and puts them on a test API server with the real kubectl.

import type { V1Container } from "@kubernetes/client-node";
import { CATALOG } from "../../../../provider/engine/addons/catalog/index.js";
import type { Manifest } from "../../../../provider/engine/addons/manifest.js";
import { waitFor } from "../../../../provider/engine/base/waiting.js";
import type { ApiServer } from "../../../support/api-server.js";
import { KUBERNETES_VERSION } from "../../../support/programs.js";
import { waitOptions } from "../../../support/waiting.js";

interface Workload extends Manifest {
  readonly spec: { template: { spec: { serviceAccountName: string; containers: [V1Container] } } };
}

export function render(name: string, values?: unknown, kubernetesVersion = KUBERNETES_VERSION) {
  const entry = CATALOG[name];
  if (!entry) throw new Error(`${name} is not in the catalog`);
  return entry.render(values, kubernetesVersion);
}

export function workloadOf(objects: Manifest[]) {
  const workload = objects.find(({ apiVersion }) => apiVersion === "apps/v1");
  if (!workload) throw new Error("the addon runs nothing");
  return workload as Workload;
}

export const containerOf = (objects: Manifest[]) => workloadOf(objects).spec.template.spec.containers[0];

/** Server-side and strict: an unknown field fails, and so does a warning. */
export function apply(server: ApiServer, items: object[], ...flags: string[]) {
  const strictly = ["--server-side", "--validate=strict", "--warnings-as-errors"];
  return server.kubectl(
    ["apply", ...strictly, ...flags, "-f", "-"],
    JSON.stringify({ apiVersion: "v1", kind: "List", items }),
  );
}

export async function install(server: ApiServer, objects: Manifest[]) {
  const definitions = objects.filter(({ kind }) => kind === "CustomResourceDefinition");
  if (definitions.length > 0) {
    await apply(server, definitions);
    await waitFor("the CRDs", waitOptions(), async () => {
      const served = (await server.kubectl(["api-resources", "-o=name"])).split("\n");
      return definitions.find(({ metadata }) => !served.includes(metadata.name))?.metadata.name;
    });
  }
  await apply(
    server,
    objects.filter((object) => !definitions.includes(object)),
  );
}
