import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect } from "chai";
import { PermanentError } from "../../../provider/engine/base/errors.js";
import { converge } from "../../../provider/engine/cluster/converge.js";
import { desiredCluster } from "../../../provider/engine/cluster/desired-state.js";
import { clusterSchema } from "../../../provider/engine/spec/cluster.js";
import { sampleIdentity } from "../../support/identity.js";
import { quietOperation } from "../../support/operation.js";

describe("a host that fails to start", () => {
  const cache = mkdtempSync(join(tmpdir(), "localcluster-cache-"));
  after(() => rmSync(cache, { recursive: true }));

  /** Each failure leaves a half-made host, which a round of its own clears away. */
  async function attemptsWith(error: Error) {
    let [attempts, hosts] = [0, []];
    const driver = {
      hosts: async () => hosts,
      endpoint: { observe: async () => ({ power: "missing" }) },
      host: () => ({ run: async () => ({ code: 0, stdout: "version=unfinished\n" }) }),
      prepare: async () => undefined,
      remove: async () => hosts.pop(),
      async create(request) {
        attempts++;
        hosts = [{ ...request, power: "running", addresses: ["10.213.0.10"] }];
        throw error;
      },
    };
    const identity = sampleIdentity({ admin: {} });
    const desired = desiredCluster(clusterSchema.parse({}), identity, false, ".");
    const operation = quietOperation({ env: { LOCALCLUSTER_CACHE: cache } });
    const failure = await converge(
      { identity, driver, version: "1.34.3", timeoutSeconds: 60 },
      desired,
      operation,
    ).catch(String);
    expect(failure).to.include(`create-host dev-control-plane-1: ${error.message}`);
    return attempts;
  }

  it("is tried again, but not for ever", async () => {
    expect(await attemptsWith(new Error("it exited"))).to.equal(4);
  });

  it("is not tried again when the error cannot heal", async () => {
    expect(await attemptsWith(new PermanentError("the name is taken"))).to.equal(1);
  });
});
