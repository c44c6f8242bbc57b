// The provider's own verbs, called as Pulumi calls them, on a real API server.
import { isDeepStrictEqual } from "node:util";
import { expect } from "chai";
import fc from "fast-check";
import { provider } from "../../provider/resources/providers/addon.js";
import { sharedApiServer } from "../support/api-server.js";
import { quietOperation } from "../support/operation.js";

const KINDS = { ConfigMap: "configmaps", ServiceAccount: "serviceaccounts" };
const keys = Object.keys(KINDS).flatMap((kind) => [..."abcd"].map((name) => `${kind} ${name}`));
const labels = fc.dictionary(fc.constantFrom("x", "y"), fc.constantFrom("1", "2"), { noNullPrototype: true });
const sets = fc.dictionary(fc.constantFrom(...keys), labels, { noNullPrototype: true });

const changedKeys = (before: object, after: object) =>
  Object.keys({ ...before, ...after })
    .filter((key) => !isDeepStrictEqual(before[key], after[key]))
    .map((key) => key.replace(/ .*\//, " "))
    .sort();

describe("any sequence of an addon's sets", () => {
  it("ends with exactly the last in the cluster, and each preview names exactly what changes", async function () {
    const { client, kubeconfig } = await sharedApiServer(this);
    const operation = quietOperation();
    const wire = (value: unknown) => JSON.parse(JSON.stringify(value));
    let runs = 0;

    const property = fc.asyncProperty(fc.array(sets, { minLength: 1, maxLength: 5 }), async (sequence) => {
      const namespace = `sets-${runs++}`;
      await client.send("POST", "/api/v1/namespaces", { ...operation, body: { metadata: { name: namespace } } });
      async function inCluster() {
        const lists = Object.entries(KINDS).map(async ([kind, plural]) =>
          (await client.list(`/api/v1/namespaces/${namespace}/${plural}`, operation.signal))
            .filter(({ metadata }) => metadata.name.length === 1)
            .map(({ metadata }) => [`${kind} ${metadata.name}`, metadata]),
        );
        return Object.fromEntries((await Promise.all(lists)).flat());
      }

      let [olds, state, previous] = [{}, undefined, {}];
      for (const set of sequence) {
        const objs = Object.entries(set).map(([key, own]) => {
          const [kind, name] = key.split(" ");
          return { apiVersion: "v1", kind, metadata: { name, labels: own } };
        });
        const __owner = { id: namespace, stack: "test", name: namespace };
        const news = { kubeconfig, namespace, objs, __owner, __secrets: [], __channel: "none" };
        const inputs = wire((await provider.check(operation, olds, news)).inputs);
        const previewed = changedKeys(olds.objects ?? {}, inputs.objects);
        expect(previewed).to.deep.equal(changedKeys(previous, set));

        const before = await inCluster();
        if (!state) state = wire((await provider.create(operation, inputs)).outs);
        else {
          // With no verdict, Pulumi compares the inputs itself.
          const { changes = !isDeepStrictEqual(olds, inputs) } = await provider.diff(operation, "id", state, inputs);
          expect(changes).to.equal(previewed.length > 0);
          state = wire((await provider.update(operation, "id", state, inputs)).outs);
        }
        const after = await inCluster();
        expect(changedKeys(before, after), "written").to.deep.equal(previewed);
        expect(Object.fromEntries(Object.entries(after).map(([k, { labels = {} }]) => [k, labels]))).to.deep.equal(set);
        [olds, previous] = [inputs, set];
      }
    });
    await fc.assert(property, { seed: 20_261_225, numRuns: 25 });
  });
});
