import { expect } from "chai";
import { redactorFor } from "../../provider/resources/providers/addon-secrets.js";
import { redacting, withoutSecrets } from "../../provider/resources/providers/redaction.js";
import { quietOperation } from "../support/operation.js";

describe("a message from a node", () => {
  const inputs = {
    fromCluster: { extraArgs: { kubelet: { token: "marked-one" } }, proxy: "http://me:p@ss-two@proxy:3128" },
    __identity: { proxy: { https: "http://me:pinned-three@proxy:3128", noProxy: [] } },
    __secrets: [["fromCluster", "extraArgs", "kubelet", "token"]],
  };
  const said = "bad marked-one, p%40ss-two, p@ss-two and pinned-three";
  const shown = "bad [secret], [secret], [secret] and [secret]";

  it("loses the marked secrets and the proxies' passwords", () => {
    expect(withoutSecrets(new Error(said), inputs)).to.equal(shown);
  });

  it("loses them in a status and a warning too", () => {
    const heard: string[] = [];
    const hear = (text: string) => void heard.push(text);
    const operation = redacting(quietOperation({ status: hear, warn: hear }), inputs);
    operation.status(said);
    operation.warn(said);
    expect(heard).to.deep.equal([shown, shown]);
  });
});

describe("a server's refusal of an addon", () => {
  it("loses the keys of a secret map with its values, and keeps the names of fields", () => {
    const props = { objs: [{ spec: { data: { "key-4711": "value-4712" } } }], __secrets: [["objs", "0", "spec"]] };
    expect(redactorFor(props)(new Error("data[key-4711]: bad value-4712"))).to.equal("data[[secret]]: bad [secret]");
  });
});
