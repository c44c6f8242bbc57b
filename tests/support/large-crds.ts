// CRDs shaped as controller-gen writes them: deep, with a description on every field, and a few of them very large.
import { toYaml } from "../../provider/engine/base/yaml.js";

const WORDS = `the of a to is that if be pod container volume node label selector must specified defaults value name
  namespace resource when set empty field optional policy controller request limit port secret key list`.split(/\s+/);
const SHARES = [1, 2, 1, 12, 3, 1, 25, 5];

/** Of about `fields` fields. The same arguments give the same CRD. */
export function largeCrd(group: string, fields: number) {
  let seed = [...group].reduce((sum, letter) => (sum * 31 + letter.charCodeAt(0)) % 2147483647, 1);
  function below(bound: number) {
    seed = (seed * 48271) % 2147483647;
    return seed % bound;
  }
  const word = () => WORDS[below(WORDS.length)];
  const sentence = () => `${Array.from({ length: 6 + below(10) }, word).join(" ")}.`;
  function schema(count: number) {
    const description = Array.from({ length: 1 + below(4) }, sentence).join("\n");
    if (count <= 1) return { description, ...[{ type: "string" }, { type: "integer", format: "int32" }][below(2)] };
    const width = Math.min(count - 1, 3 + below(5));
    const properties = Array.from({ length: width }, (_, at) => [
      `${word()}${at}`,
      schema(Math.round((count - 1) / width)),
    ]);
    const object = { type: "object", properties: Object.fromEntries(properties) };
    return below(4) === 0 ? { description, type: "array", items: object } : { description, ...object };
  }
  const openAPIV3Schema = { type: "object", properties: { spec: schema(fields) } };
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `things.${group}`, annotations: { "controller-gen.kubebuilder.io/version": "v0.18.0" } },
    spec: {
      ...{ group, scope: "Namespaced", names: { kind: "Thing", listKind: "ThingList", plural: "things" } },
      versions: [
        {
          ...{ name: "v1", served: true, storage: true, subresources: { status: {} }, schema: { openAPIV3Schema } },
          additionalPrinterColumns: [{ name: "Age", type: "date", jsonPath: ".metadata.creationTimestamp" }],
        },
      ],
    },
  };
}

/** YAML files of 30 to 900 kB, which come to at least `bytes`. */
export function largeCrdFiles(bytes: number) {
  const files: string[] = [];
  for (let size = 0; size < bytes; size += files.at(-1).length) {
    files.push(toYaml(largeCrd(`g${files.length}.large.test`, 100 * SHARES[files.length % SHARES.length])));
  }
  return files;
}
