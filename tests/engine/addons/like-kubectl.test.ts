// Whatever the file, the cluster stores what it stores for `kubectl apply --server-side`.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect } from "chai";
import { configMap, rendered, TestAddon } from "../../support/addons.js";
import { sharedApiServer } from "../../support/api-server.js";
import { serveRoutes } from "../../support/file-server.js";

const ONE = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: one\ndata:\n  text: |\n    grüß\n    dich\n";
const TWO = ONE.replace("one", "two");
const utf16 = (text: string) => Buffer.from(`\uFEFF${text}`, "utf16le");

const CRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.like.example.com}
spec:
  group: like.example.com
  scope: Namespaced
  names: {plural: widgets, kind: Widget}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            x-kubernetes-preserve-unknown-fields: true
            properties:
              size: {type: integer, default: 3, enum: [3, 5]}
`;
const widget = (spec: string) => `apiVersion: like.example.com/v1\nkind: Widget\nmetadata: {name: w}\nspec:\n${spec}\n`;

const FILES: Record<string, string | Buffer> = {
  "a NetworkPolicy with from.yaml": `
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: policy}
spec:
  podSelector: {}
  ingress: [{from: [{podSelector: {matchLabels: {app: web}}}]}]`,
  "a LimitRange with default.yaml": `
apiVersion: v1
kind: LimitRange
metadata: {name: limits}
spec: {limits: [{type: Container, default: {cpu: 0.5}, defaultRequest: {memory: 1024Mi}}]}`,
  "a custom resource with defaults.yaml": widget("  colour: red"),
  "a BOM.yaml": `\uFEFF${ONE}`,
  "UTF-16 LE.yaml": utf16(ONE),
  "UTF-16 BE.yaml": utf16(ONE).swap16(),
  "CRLF.yaml": `${ONE}---\n${TWO}`.replaceAll("\n", "\r\n"),
  "empty and comment-only documents.yaml": `---\n---\n# nothing\n---\n${ONE}--- # more\n\n---\n${TWO}---\n`,
  "no last newline.yaml": ONE.trimEnd(),
  "a List.yaml": JSON.stringify({ apiVersion: "v1", kind: "List", items: [configMap("one"), configMap("two")] }),
  "JSON with tabs.json": JSON.stringify(configMap("one", { a: "\u2028/\\" }), null, "\t"),
  "JSON values in a row.json": ["one", "two"].map((name) => JSON.stringify(configMap(name))).join("\n"),
  "an ending in capitals.YML": ONE,
  "anchors and merge keys.yaml": widget("  base: &b {a: 1, b: 2}\n  copy: *b\n  more:\n    <<: *b\n    b: 3"),
  "a merge after the key that it overrides.yaml": widget("  base: &b {a: 1}\n  more:\n    a: 2\n    <<: *b"),
  "a closing bracket under its key.yaml": widget("  list: [\n    a,\n  ]\n  nested: [{\n    a: 1\n  }]"),
  "brackets and quotes that go on unindented.yaml": widget(
    '  list: [\na,\n"b"]\n  text: "one\ntwo"\n  more: \'a\n\nb\'',
  ),
  "YAML 1.1 scalars.yaml": widget(
    [
      "yes",
      "Off",
      "n",
      "0644",
      "0x1F",
      "1_000",
      "2001-12-14",
      "2001-12-14T21:59:43Z",
      "1:30",
      "1e3",
      "089",
      "~",
      "'yes'",
    ]
      .map((scalar, index) => `  k${index}: ${scalar}`)
      .join("\n"),
  ),
};

/** Without what differs between any two objects, and our own annotations. */
function content({ metadata: { name, labels, annotations = {} }, status: _, ...rest }) {
  const own = Object.entries(annotations).filter(([key]) => !key.startsWith("pulumi-localcluster/"));
  return { name, labels, annotations: own, ...rest };
}

describe("an addon's files", () => {
  const directory = mkdtempSync(join(tmpdir(), "localcluster-files-"));
  const save = (name: string, bytes: string | Buffer) => {
    writeFileSync(join(directory, name), bytes);
    return join(directory, name);
  };
  after(() => rmSync(directory, { recursive: true }));

  describe("on a real API server", () => {
    let server;
    before(async function () {
      server = await sharedApiServer(this);
    });

    it("stores a CRD with defaults as kubectl does", async () => {
      const file = save("crd.yaml", CRD);
      const theirs = await server.kubectl(["apply", "--server-side", "--dry-run=server", "--output=json", "-f", file]);
      const addon = new TestAddon(server, "like-crd");
      await addon.up({ files: [file] });
      expect(content(await addon.get("crd/widgets.like.example.com"))).to.deep.equal(content(JSON.parse(theirs)));
    });

    for (const [index, [name, bytes]] of Object.entries(FILES).entries()) {
      it(`stores ${name.replace(/\.\w+$/, "")} as kubectl does`, async () => {
        mkdirSync(join(directory, `${index}`));
        const file = save(join(`${index}`, name), bytes);
        const addon = new TestAddon(server, `like-${index}`);
        await addon.up({ files: [join(directory, `${index}`)] });
        const stored = async () => {
          const found = JSON.parse(await addon.kubectl("get", "--output=json", "-f", file));
          return (found.items ?? [found]).map(content);
        };
        const ours = await stored();
        expect(await addon.refresh(), "drift").to.deep.equal(addon.objects);
        await addon.kubectl("delete", "--wait=false", "-f", file);
        await addon.kubectl("apply", "--server-side", "-f", file);
        expect(ours).to.deep.equal(await stored());
      });
    }
  });

  const refusal = (args: object) => rendered(args).then(() => "accepted", String);

  it("come from globs and URLs too, and a file that two patterns name is read once", async () => {
    const server = await serveRoutes({ "/two.yaml": TWO });
    const files = [save("glob.yaml", ONE), join(directory, "gl*.yaml"), `${server.url}/two.yaml`];
    const { objects } = await rendered({ files }).finally(server.close);
    expect(objects).to.have.all.keys("ConfigMap default/one", "ConfigMap default/two");
  });

  it("names the file and the line of broken YAML", async () => {
    const file = save("broken.yaml", `${ONE}---\nkind: ConfigMap\n  data: [\n`);
    expect(await refusal({ files: [file] })).to.match(/broken\.yaml:11: not valid YAML/);
  });

  it("names both places of an object that is declared twice", async () => {
    expect(await refusal({ files: [save("twice.yaml", ONE)], objs: [configMap("one")] })).to.match(
      /ConfigMap default\/one is declared twice: at .*twice\.yaml:1 and at objs\[0\]/,
    );
  });

  it("refuses a pattern that matches nothing, and aliases that expand past the limit", async () => {
    expect(await refusal({ files: ["no/such/*.yaml"] })).to.include('files[0]: no file matches "no/such/*.yaml"');
    const levels = Array.from({ length: 12 }, (_, at) => `  l${at + 1}: &l${at + 1} [${Array(9).fill(`*l${at}`)}]`);
    expect(await refusal({ yaml: widget(["  l0: &l0 text", ...levels].join("\n")) })).to.include("3 MiB");
  });
});
