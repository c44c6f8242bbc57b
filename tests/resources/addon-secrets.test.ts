// What Pulumi would show and store of an addon, with the real Helm and a real API server.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { expect } from "chai";
import { converge } from "../../provider/engine/addons/converge.js";
import { secretPathsAfterDrift, withoutSecrets } from "../../provider/engine/addons/redaction.js";
import { sealed, writeInputs } from "../../provider/resources/state/addon.js";
import { configMap, rendered, TestAddon } from "../support/addons.js";
import { sharedApiServer } from "../support/api-server.js";
import { quietOperation } from "../support/operation.js";
import { needProgram } from "../support/programs.js";

const TOKEN = "huntertoken";
/** Its start, in either case and in base64. */
const TRACES = /hunte|aHVudG/i;

const inTheOpen = async (addon: object) =>
  JSON.stringify(await sealed(writeInputs({}, addon)), (_, value) =>
    value?.["4dabf18193072939515e22adb298388d"] ? "[secret]" : value,
  );

describe("an addon's secret", () => {
  let [directory, env] = [];
  before(function () {
    const helm = needProgram(this, "helm");
    directory = mkdtempSync(join(tmpdir(), "localcluster secrets-"));
    env = { PATH: dirname(helm), HOME: directory, LOCALCLUSTER_CACHE: join(directory, "cache") };
  });
  after(() => directory && rmSync(directory, { recursive: true }));

  /** What `render` gives, or its error's message. `marked` are dotted paths. */
  async function check(args: object, ...marked: string[]) {
    const secrets = marked.map((path) => path.split("."));
    try {
      const operation = quietOperation({ projectDirectory: directory, env });
      const { objects, hooks, secretPaths } = await rendered(args, { secrets }, operation);
      return { objects, hooks, secretPaths };
    } catch (error) {
      return withoutSecrets(error, { args, secrets });
    }
  }

  function chart(template: string, values: object = { token: TOKEN }, schema = {}) {
    mkdirSync(join(directory, "c/templates"), { recursive: true });
    writeFileSync(join(directory, "c/Chart.yaml"), "{apiVersion: v2, name: c, version: 1.0.0}");
    writeFileSync(join(directory, "c/values.schema.json"), JSON.stringify(schema));
    writeFileSync(join(directory, "c/templates/a.yaml"), template);
    return { chart: "./c", values };
  }
  const object = (body: string, name = "a", kind = "ConfigMap") =>
    `apiVersion: v1\nkind: ${kind}\nmetadata:\n  name: ${name}\n${body}\n`;

  async function expectHidden(checking: Promise<unknown>, shown = "") {
    const props = await checking;
    expect(props).to.be.an("object");
    expect(JSON.stringify(props.objects) + JSON.stringify(props.hooks)).to.match(TRACES);
    expect(await inTheOpen(props))
      .to.include(shown)
      .and.not.match(TRACES);
  }

  describe("is hidden where a chart makes of it", () => {
    for (const [what, template] of Object.entries({
      "a key": object("data:\n  {{ .Values.token }}: x"),
      "a key, changed, of a random value": object("data:\n  {{ .Values.token | upper | trunc 6 }}: {{ randAlpha 9 }}"),
      "a Secret's key": object("stringData:\n  {{ .Values.token | b64enc | trunc 8 }}: x", "a", "Secret"),
      "a hook's annotation": object("  annotations:\n    helm.sh/hook: pre-install\n    {{ .Values.token }}: x"),
      "a field of the metadata": object("  {{ .Values.token }}: x"),
      "a field of the object": object("{{ .Values.token }}: x"),
    })) {
      it(what, () =>
        expectHidden(check(chart(`${template}---\n${object("data: {a: visible}", "b")}`), "values.token"), "visible"),
      );
    }

    it("a part of a number or of another script, or a boolean", async () => {
      const template = object(`data:
  pin: "{{ .Values.pin | toString | trunc 3 }}"
  word: {{ .Values.word | trunc 4 }}
  flag: "{{ .Values.flag }}"`);
      const values = { pin: 123456, word: "пароль1", flag: true };
      const props = await check(chart(template, values), "values.pin", "values.word", "values.flag");
      expect(JSON.parse(await inTheOpen(props)).objects["ConfigMap default/a"].data).to.deep.equal({
        pin: "[secret]",
        word: "[secret]",
        flag: "[secret]",
      });
    });
  });

  describe("is hidden as the key of a secret map", () => {
    const values = { users: { [TOKEN]: true } };
    const each = (body: string) => `{{- range $user, $_ := .Values.users }}\n${body}\n{{- end }}`;
    const strict = { properties: { users: { maxProperties: 1 } } };

    it("that a chart goes through", async () => {
      const template = object(`data:\n  open: visible\n  all: {{ keys .Values.users | join "," | b64enc }}`);
      await expectHidden(check(chart(template, values), "values.users"), "visible");
    });

    it("that a chart makes objects of", async () => {
      const template = each(`---\n${object("data: {user: {{ $user }} }", "u{{ $user | sha256sum | trunc 6 }}")}`);
      await expectHidden(check(chart(template, values), "values"));
    });

    it("in a chart that takes no other key", async () => {
      await expectHidden(
        check(chart(object(`data:\n${each("  {{ $user | upper }}: x")}`), values, strict), "values.users"),
      );
    });

    it("in a Secret", async () => {
      const secret = { apiVersion: "v1", kind: "Secret", metadata: { name: "a" }, stringData: { [TOKEN]: "x" } };
      for (const path of ["objs", "objs.0.stringData"]) await expectHidden(check({ objs: [secret] }, path));
      await expectHidden(check({ yaml: JSON.stringify(secret) }, "yaml"));
    });
  });

  describe("is left out of the error", () => {
    const plain = object("data:\n  a: {{ .Values.token }}");
    for (const [what, [template, token, said]] of Object.entries({
      "for an unknown alias": [plain, `*${TOKEN}`, "unknown anchor [secret] referenced"],
      "for a part of it": [plain, `*${TOKEN} and more`, "c/templates/a.yaml"],
      "for a tag": [plain, `!!int ${TOKEN}`, "c/templates/a.yaml"],
      "for a label that it adds": [
        object("  labels:\n    {{ .Values.token | upper }}: 1"),
        TOKEN,
        "c/templates/a.yaml",
      ],
      "that the chart words": [
        '{{ fail (printf "bad token %s" (b64enc .Values.token | trunc 9)) }}',
        TOKEN,
        "bad token",
      ],
      "that no other value gives": [
        '{{ if hasPrefix "h" .Values.token }}{{ fail (upper .Values.token) }}{{ end }}',
        TOKEN,
        "values.token: c/templates/a.yaml:1:",
      ],
    })) {
      it(what, async () => {
        expect(await check(chart(template, { token }), "values.token"))
          .to.include(said)
          .and.not.match(TRACES);
      });
    }

    it("and leaves whole an error that is not about it", async () => {
      expect(await check(chart('{{ required "size is needed" .Values.size }}'), "values")).to.match(
        /^chart: .*a\.yaml.*: size is needed$/,
      );
    });

    it("for a key in secret manifests", async () => {
      const wrong = { ...configMap("a"), metadata: { name: "web", labels: { [TOKEN]: 1 } } };
      for (const [name, value] of Object.entries({ yaml: JSON.stringify(wrong), objs: [wrong] })) {
        expect(await check({ [name]: value }, name)).to.include('metadata.labels["[secret]"] must be a string');
      }
    });

    it("of a server that quotes it as a key, or in its own spelling", async function () {
      const addon = new TestAddon(await sharedApiServer(this), "refusals");
      const labelled = (value: string) => ({ ...configMap("a"), metadata: { name: "a", labels: { a: value } } });
      for (const [wrong, path, said] of [
        [configMap("a", { [TOKEN]: 1 }), "objs.0.data", ".data.[secret]"],
        [{ ...configMap("a"), [TOKEN]: "x" }, "objs", "ConfigMap refusals/a was refused"],
        [labelled(`${TOKEN}\x01<\u00a0`), "objs.0.metadata.labels.a", 'metadata.labels: Invalid value: "[secret]"'],
      ]) {
        const { objects, secretPaths } = await rendered(
          { objs: [wrong] },
          { secrets: [path.split(".")], namespace: "refusals" },
        );
        addon.objects = objects;
        const error = await addon.inSession(converge).catch((thrown) => thrown);
        expect(error.message).to.match(TRACES);
        expect(withoutSecrets(error, { objects, secretPaths })).to.include(said).and.not.match(TRACES);
      }
    });
  });

  describe("is refused", () => {
    const values = { token: TOKEN, other: "another" };
    for (const [what, [template, said]] of Object.entries({
      name: [object("", "db-{{ .Values.token }}"), "values.token: the chart makes metadata.name"],
      "name that is partly random": [
        object("", "{{ .Values.token }}{{ randAlpha 9 }}"),
        "values.token: the chart makes",
      ],
      "hashed name": [
        object("", "a{{ sha256sum .Values.token | trunc 9 }}"),
        "values.token or values.other: the chart",
      ],
      namespace: [object("  namespace: {{ .Values.token | trunc 5 }}"), "the chart makes metadata.namespace"],
      kind: [object("", "a", "{{ .Values.token | title }}"), "values.token: the chart makes kind"],
    })) {
      it(`in a chart's ${what}`, async () => {
        expect(await check(chart(template, values), "values.token", "values.other"))
          .to.include(said)
          .and.not.match(TRACES);
      });
    }

    it("in a name, though the chart takes no other value", async () => {
      const args = chart(object("", "{{ .Values.token }}"), values, { properties: { token: { pattern: "^h" } } });
      expect(await check(args, "values.token")).to.include("values.token: the chart makes metadata.name");
    });

    it("as an argument that is a name", async () => {
      const args = { ...chart(""), name: TOKEN, namespace: TOKEN, objs: [configMap(TOKEN)] };
      for (const name of ["name", "namespace", "objs[0].metadata.name", "objs[0].kind"]) {
        expect(await check(args, name.replace("[0]", ".0")))
          .to.include(`${name}: cannot be a secret`)
          .and.not.match(TRACES);
      }
    });

    it("nowhere else: not in a map that is secret as a whole, by coincidence, or beside a random name", async () => {
      const template = [
        object("data: {a: {{ .Values.token }} }", "postgres"),
        object("", "{{ .Values.app.name }}"),
        object("", "job-{{ randAlpha 12 | lower }}"),
        object("", 'at-{{ now | date "150405.000" }}'),
        `{{ if hasPrefix "p" .Values.token }}${object("", "sometimes")}{{ end }}`,
      ].join("---\n");
      const args = chart(template, { token: "postgres", app: { name: "web" } });
      for (const marked of [["values"], ["values.token", "values.app"]]) {
        expect((await check(args, ...marked)).objects).to.include.keys("ConfigMap default/web");
      }
    });
  });

  it("stays hidden when a refresh finds it in another field, or after a failure finds an earlier one", async () => {
    const state = await check({ objs: [configMap("a", { token: TOKEN, a: "1", b: "2" })] }, "objs.0.data.token");
    const finding = (props: object, data: object) => {
      const objects = { "ConfigMap default/a": configMap("a", data, "default") };
      return inTheOpen({
        ...props,
        objects,
        secretPaths: secretPathsAfterDrift(props, objects, "unfinished" in props),
      });
    };
    expect(await finding(state, { token: TOKEN, a: `is ${TOKEN}`, b: "edited" }))
      .to.include("edited")
      .and.not.match(TRACES);
    expect(await finding(state, { [TOKEN]: "x" })).not.to.match(TRACES);
    expect(await finding({ ...state, unfinished: true }, { a: "hunter-before" })).not.to.match(TRACES);
  });
});
