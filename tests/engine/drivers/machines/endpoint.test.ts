import { text } from "node:stream/consumers";
import { expect } from "chai";
import { endpointOf } from "../../../../provider/engine/drivers/machines/endpoint.js";
import { quietOperation } from "../../../support/operation.js";

const backends = [
  { name: "a", address: "10.0.0.1" },
  { name: "b", address: "10.0.0.2" },
];

/** Its host runs nothing, and keeps each command with its input. */
function member(name: string, records = {}, role = "control-plane") {
  const received = [];
  async function run(argv, { stdin }) {
    received.push(argv.join(" "), stdin ? await text(stdin) : "");
    return { code: 0, stdout: "", stderr: "" };
  }
  return {
    machine: { name, role },
    host: { name, run },
    addresses: [backends.find((each) => each.name === name)?.address],
    records: { isWhole: true, claim: { link: "eth1" }, ...records },
    received: () => received.join("\n"),
  };
}

const endpointOn = (members, virtualIp?: string) =>
  endpointOf({ clusterId: "00ff", machines: { virtualIp } }, { members: async () => members });

describe("the API's endpoint on machines", () => {
  it("runs keepalived on the backends, stops it on other control planes, and leaves the rest alone", async () => {
    const members = [member("a"), member("c"), member("d", { isWhole: undefined }), member("e", {}, "worker")];
    await endpointOn(members, "10.0.0.9").configure(backends, quietOperation());
    const [serving, leaving, ...rest] = members.map((each) => each.received());
    expect(serving).to.match(/interface eth1.*src_ip 10.0.0.1\s+unicast_peer {\s+10.0.0.2\s+}.*10.0.0.9\/32.*reload/s);
    expect(leaving).to.include("disable --now localcluster-keepalived").and.include(JSON.stringify({ backends }));
    expect(rest).to.deep.equal(["", ""]);
  });

  it("only records the backends when there is no virtual IP", async () => {
    const only = member("a");
    await endpointOn([only]).configure(backends, quietOperation());
    expect(only.received()).to.include(JSON.stringify({ backends })).and.not.include("keepalived");
  });

  it("has backends only while the control planes agree on them", async () => {
    const seenWith = async (other) =>
      (await endpointOn([member("a", { backends }), member("b", { backends: other })]).observe()).backends;
    expect([await seenWith(backends), await seenWith([backends[0]])]).to.deep.equal([backends, []]);
  });
});
