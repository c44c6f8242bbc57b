import { expect } from "chai";
import { InputError, messageOf, stacksOf } from "../../provider/engine/index.js";
import { asSecret } from "../../provider/resources/envelope.js";
import { InitFailedError } from "../../provider/resources/provider.js";
import { keepingSecrets } from "../../provider/resources/providers/cluster-secrets.js";
import { quietOperation } from "../support/operation.js";

const failureOf = (verb, args: unknown[], error: Error) =>
  keepingSecrets(verb, args, quietOperation(), () => Promise.reject(error)).catch((thrown) => thrown);

describe("what a cluster stores", () => {
  const args = { kubeconfigFile: "hunter/config", extraArgs: { etcd: { hunterflag: "x" } } };
  const inputs = { ...args, __secrets: [["kubeconfigFile"], ["extraArgs", "etcd"]] };
  const state = { __args: args, kubeconfigPath: "/home/hunter/config" };

  it("has no secret in the problems that a later refresh finds", async () => {
    const warnings: string[] = [];
    const operation = quietOperation({ warn: (text) => warnings.push(text) });
    const { outs } = await keepingSecrets("create", [inputs], operation, async () => ({ outs: state }));
    expect(outs.kubeconfigPath).to.deep.equal(asSecret(state.kubeconfigPath));
    const problem = "etcd: unknown flag --hunterflag";
    const { props } = await keepingSecrets("read", ["id", outs], operation, async ({ warn }) => {
      warn(problem);
      return { props: { ...state, problems: [problem] } };
    });
    expect([...warnings, ...props.problems]).to.deep.equal(Array(2).fill("etcd: unknown flag --[secret]"));
  });

  it("has none after a failure", async () => {
    const error = new InitFailedError("id", state, "no hunter/config");
    const { message, properties } = await failureOf("update", ["id", state, inputs], error);
    expect([message, properties.kubeconfigPath]).to.deep.equal(["no [secret]", asSecret(state.kubeconfigPath)]);
  });

  it("keeps the old secrets through a failed update that has dropped them", async () => {
    const before = { ...state, __secrets: inputs.__secrets };
    const error = new InitFailedError("id", state, "it failed");
    const { properties } = await failureOf("update", ["id", before, { __secrets: [] }], error);
    expect(properties.kubeconfigPath).to.deep.equal(asSecret(state.kubeconfigPath));
    const { message } = await failureOf("delete", ["id", properties], new Error("unknown flag --hunterflag"));
    expect(message).to.equal("unknown flag --[secret]");
  });

  it("has no secret as a name", async () => {
    const named = { workers: [{ name: "hunter" }], __secrets: [["workers", "0", "name"]] };
    const error = await keepingSecrets("check", [{}, named], quietOperation(), async () => ({})).catch((e) => e);
    expect(error).to.be.instanceOf(InputError);
    expect(error.message).to.include("workers[0].name: cannot be a secret").and.not.include("hunter");
  });
});

describe("a message from a node", () => {
  const inputs = {
    fromCluster: { extraArgs: { kubelet: { token: "marked-one" } }, proxy: "http://me:p@ss-two@proxy:3128" },
    __identity: { proxy: { https: "http://me:pinned-three@proxy:3128", noProxy: [] } },
    __secrets: [["fromCluster", "extraArgs", "kubelet", "token"]],
  };
  const said = "bad marked-one, p%40ss-two, p@ss-two and pinned-three";
  const shown = "bad [secret], [secret], [secret] and [secret]";

  it("loses the marked secrets and the proxies' passwords", async () => {
    expect((await failureOf("create", [inputs], new Error(said))).message).to.equal(shown);
  });

  it("loses those that only the state still has", async () => {
    expect((await failureOf("diff", ["id", { __inputs: inputs }, {}], new Error(said))).message).to.equal(shown);
  });

  it("loses them in the causes that debug output shows, though its own message has none", async () => {
    const options = { cause: new AggregateError([new Error(said), new Error("other")], "it failed") };
    for (const error of [
      new Error("it failed", options),
      new InputError(["it failed"], options),
      new InitFailedError("id", {}, "it failed", options),
    ]) {
      const failure = await failureOf("create", [inputs], error);
      expect(messageOf(failure)).to.equal("it failed");
      expect(stacksOf(failure)).to.include(`Caused by: Error: ${shown}\n    at `);
      expect(stacksOf(failure)).not.to.match(/marked-one|ss-two|pinned-three/);
    }
  });

  it("loses them in a status and a warning too", async () => {
    const heard: string[] = [];
    const hear = (text: string) => void heard.push(text);
    await keepingSecrets("create", [inputs], quietOperation({ status: hear, warn: hear }), async (operation) => {
      operation.status(said);
      operation.warn(said);
    });
    expect(heard).to.deep.equal([shown, shown]);
  });
});
