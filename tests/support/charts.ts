import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

const object = (kind: string, name: string, body: string, annotations = "") =>
  `apiVersion: v1\nkind: ${kind}\nmetadata:\n  name: {{ .Release.Name }}-${name}\n  annotations: {${annotations}}\n${body}\n`;

const hook = (name: string, event: string, weight = 0) =>
  object("ConfigMap", name, "", `helm.sh/hook: "${event}", helm.sh/hook-weight: "${weight}"`);

const FILES = {
  "Chart.yaml": "apiVersion: v2\nname: sample\nversion: 1.2.3\n",
  "values.yaml": "colour: red\ntoken: none\n",
  "templates/settings.yaml": object(
    "ConfigMap",
    "settings",
    `data:
  colour: {{ required "colour is needed" .Values.colour }}
  kubernetes: {{ .Capabilities.KubeVersion.Version }}
  digest: {{ .Values.token | sha256sum | trunc 12 | quote }}`,
  ),
  "templates/login.yaml": `{{- $password := randAlphaNum 24 }}\n${object(
    "Secret",
    "login",
    `stringData:
  password: {{ $password | quote }}
  url: "db://admin:{{ $password }}@{{ .Values.colour }}.example.com"`,
  )}`,
  "templates/hooks.yaml": [
    hook("second", "pre-install", 5),
    hook("first", "pre-install", -5),
    hook("installed", "post-install"),
    hook("upgraded", "post-upgrade"),
    hook("deleting", "pre-delete"),
    hook("tested", "test"),
  ].join("---\n"),
};

/** Writes a chart with a setting, a random password and hooks, and returns its folder. */
export function writeSampleChart(parent: string) {
  const folder = join(parent, "sample");
  for (const [name, content] of Object.entries(FILES)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}
