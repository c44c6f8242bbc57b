import { execFileSync } from "node:child_process";
import { expect } from "chai";
import fc from "fast-check";
import { shellVariables } from "../../../provider/engine/base/shell-quoting.js";
import { endpointWarning } from "../../../provider/engine/cluster/proxy-warnings.js";
import { clusterNoProxy, proxyVariables } from "../../../provider/engine/node/environment.js";
import { sampleIdentity } from "../../support/identity.js";
import { needProgram } from "../../support/programs.js";

describe("a node's environment", () => {
  it("leads to a proxy on loopback by the machine's address, and past it to the cluster", () => {
    const proxy = {
      http: "http://me:p%40ss@localhost:3128",
      https: "http://proxy.example.com:8080",
      noProxy: [".corp"],
    };
    const variables = proxyVariables(proxy, clusterNoProxy(sampleIdentity()), "fd00::1");
    expect(variables).to.include({ HTTP_PROXY: "http://me:p%40ss@[fd00::1]:3128", https_proxy: proxy.https });
    expect(variables.NO_PROXY?.split(",")).to.include.members([
      "corp",
      "10.213.0.0/24",
      "10.244.0.0/16",
      "10.96.0.0/16",
      ".svc",
      "localhost",
    ]);
  });

  it("holds any text as text", function () {
    const sh = needProgram(this, "sh");
    const hostile = fc.string({ unit: fc.constantFrom(..."'\"\\$`()\n a;") });
    fc.assert(
      fc.property(
        hostile,
        (value) => `${execFileSync(sh, ["-c", `${shellVariables({ A: value })}printf %s "$A"`])}` === value,
      ),
      { numRuns: 40 },
    );
  });
});

describe("the warning about NO_PROXY", () => {
  const remote = sampleIdentity({ listenAddress: "192.168.1.5" });
  const HTTPS_PROXY = "http://proxy:3128";

  it("comes when kubectl would ask the proxy for the API", () => {
    expect(endpointWarning(remote, { HTTPS_PROXY, NO_PROXY: "example.com" })).to.include(
      "NO_PROXY leaves out 192.168.1.5",
    );
  });

  it("follows an entry's port, also the one that a URL leaves out", () => {
    const warnsAt = (port) =>
      endpointWarning({ ...remote, port }, { HTTPS_PROXY, NO_PROXY: "192.168.1.5:443" }) !== undefined;
    expect([443, 6443].filter(warnsAt)).to.deep.equal([6443]);
  });

  it("does not come otherwise", () => {
    const warnings = [
      endpointWarning(remote, { HTTPS_PROXY, no_proxy: "192.168.0.0/16" }),
      endpointWarning(remote, {}),
      endpointWarning(sampleIdentity(), { HTTPS_PROXY }),
    ];
    expect(warnings).to.deep.equal([undefined, undefined, undefined]);
  });
});
