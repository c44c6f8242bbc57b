import { expect } from "chai";
import { asSecret } from "../../provider/resources/envelope.js";
import { HalfMadeError, withProblems } from "../../provider/resources/provider.js";
import { keepingSecrets } from "../../provider/resources/providers/cluster-secrets.js";
import { quietOperation } from "../support/operation.js";

describe("what a cluster stores", () => {
  const args = { kubeconfigFile: "hunter/config", extraArgs: { etcd: { hunterflag: "x" } } };
  const inputs = { ...args, __secrets: [["kubeconfigFile"], ["extraArgs", "etcd"]] };
  const state = { __args: args, kubeconfigPath: "/home/hunter/config" };

  it("has no secret in the problems that a later refresh finds", async () => {
    const warnings: string[] = [];
    const operation = quietOperation({ warn: (text) => warnings.push(text) });
    const { outs } = await keepingSecrets("create", inputs, operation, async () => ({ outs: state }));
    expect(outs.kubeconfigPath).to.deep.equal(asSecret(state.kubeconfigPath));
    const { props } = await keepingSecrets("read", outs, operation, async (own) =>
      withProblems(own, state, ["etcd: unknown flag --hunterflag"]),
    );
    expect([...warnings, ...props.problems]).to.deep.equal(Array(2).fill("etcd: unknown flag --[secret]"));
  });

  it("has none after a failure", async () => {
    const failing = () => Promise.reject(new HalfMadeError("id", state, "no hunter/config"));
    const { message, properties } = await keepingSecrets("update", inputs, quietOperation(), failing).catch((e) => e);
    expect([message, properties.kubeconfigPath]).to.deep.equal(["no [secret]", asSecret(state.kubeconfigPath)]);
  });
});
