// One chart, installed by the real Helm and by an `Addon`, each in a namespace of its own.
import { execFile } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { AddonResource } from "../../../support/addon-resource.js";
import type { ApiServer } from "../../../support/api-server.js";
import { quietOperation } from "../../../support/operation.js";

export const chartFile = (name: string, more = "") => `apiVersion: v2\nname: ${name}\nversion: 1.0.0\n${more}`;

/** A template. Each of `fields` is a template's expression, whose result is quoted. */
export function template(kind: "ConfigMap" | "Secret", name: string, fields: object, annotations = {}) {
  const lines = (map: object, indent: string) =>
    Object.entries(map)
      .map(([key, value]) => `${indent}${key}: {{ ${value} | quote }}\n`)
      .join("");
  const data = `${kind === "Secret" ? "stringData" : "data"}:\n${lines(fields, "  ")}`;
  return `apiVersion: v1\nkind: ${kind}\nmetadata:\n  name: ${name}\n  annotations:\n${lines(annotations, "    ")}${data}`;
}

export const deployment = (annotations: object) => `apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 0
  selector: {matchLabels: {app: web}}
  template:
    metadata:
      labels: {app: web}
      annotations:
${Object.entries(annotations)
  .map(([key, value]) => `        ${key}: {{ ${value} | quote }}\n`)
  .join("")}
    spec: {containers: [{name: main, image: busybox}]}
`;

let count = 0;

export class Releases {
  readonly folder = mkdtempSync(join(tmpdir(), "localcluster-release-"));
  readonly namespaces = { ours: `release-${count}`, helm: `release-${count++}-helm` };
  readonly env: NodeJS.ProcessEnv;
  addon: AddonResource;

  constructor(
    readonly server: ApiServer,
    readonly helm: string,
  ) {
    this.env = { PATH: dirname(helm), HOME: this.folder, LOCALCLUSTER_CACHE: join(this.folder, "cache") };
    this.addon = new AddonResource(this.namespaces.ours, { env: this.env, projectDirectory: this.folder });
  }

  /** Replaces the chart. */
  write(files: Record<string, string>) {
    rmSync(join(this.folder, "chart"), { recursive: true, force: true });
    for (const [name, content] of Object.entries({ "Chart.yaml": chartFile("app"), ...files })) {
      mkdirSync(dirname(join(this.folder, "chart", name)), { recursive: true });
      writeFileSync(join(this.folder, "chart", name), content);
    }
  }

  up(values = {}, args = {}) {
    const where = { kubeconfig: this.server.kubeconfig, namespace: this.namespaces.ours, createNamespace: true };
    return this.addon.up({ ...where, chart: "chart", name: "app", values, skipAwait: true, ...args });
  }

  async upgradeWithHelm(values = {}) {
    writeFileSync(join(this.folder, "values.json"), JSON.stringify(values));
    const args = ["upgrade", "--install", "app", "./chart", "--values=values.json", "--create-namespace"];
    const where = [`--kubeconfig=${this.server.kubeconfigPath}`, `--namespace=${this.namespaces.helm}`];
    await promisify(execFile)(this.helm, [...args, ...where], { cwd: this.folder, env: this.env });
  }

  /** By name: each ConfigMap's and Secret's data, and each Deployment's pod annotations. */
  async contents(whose: "ours" | "helm" = "ours") {
    const paths = ["/api/v1/*/configmaps", "/api/v1/*/secrets", "/apis/apps/v1/*/deployments"];
    const [maps, secrets, deployments] = await Promise.all(
      paths.map((path) =>
        this.server.client.list(path.replace("*", `namespaces/${this.namespaces[whose]}`), quietOperation().signal),
      ),
    );
    const decoded = (data = {}) => Object.fromEntries(Object.entries(data).map(([key, text]) => [key, atob(text)]));
    const entries = [
      ...maps.map(({ metadata, data = {} }) => [metadata.name, data]),
      ...secrets.map(({ metadata, data }) => [metadata.name, decoded(data)]),
      ...deployments.map(({ metadata, spec }) => [metadata.name, spec.template.metadata.annotations]),
    ];
    return Object.fromEntries(entries.filter(([name]) => !/^(kube-root-ca|sh\.helm)/.test(name)));
  }

  remove() {
    rmSync(this.folder, { recursive: true });
  }
}
