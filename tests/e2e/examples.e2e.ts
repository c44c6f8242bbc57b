import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { findEngine } from "../../provider/engine/drivers/docker/engine.js";
import { ContainerShells } from "../../provider/engine/transport/container-shells.js";
import { hostContract } from "../engine/transport/contract.js";
import { Stack } from "../support/stack.js";
import { eventually } from "../support/waiting.js";
import { busybox, LiveCluster, NOTHING, onEngine, webServer } from "./live-cluster.js";

describe("the examples", () => {
  const stacks: Stack[] = [];
  async function example(folder: string, env = {}) {
    stacks.unshift(await Stack.fromExample(folder, env));
    await stacks[0].up();
    return stacks[0];
  }
  afterEach(async () => {
    for (const stack of stacks.splice(0)) await stack.dispose();
  });

  describe("single-node", () => {
    const NODE = "single-node-test-dev-control-plane-1";
    let [stack, cluster, host] = [];
    before(async () => {
      stack = await Stack.fromExample("single-node");
      await stack.up();
      cluster = await LiveCluster.of(stack);
      host = new ContainerShells(await findEngine(process.env), NODE);
    });
    after(() => stack.dispose());

    it("runs a pod, with DNS, as soon as `up` returns", async () => {
      expect(await cluster.inPod("nslookup -type=a kubernetes.default.svc.cluster.local")).to.match(
        /Address: 10\.\d+\.0\.1$/,
      );
      expect(await cluster.nodeNames()).to.deep.equal([NODE]);
    });

    it("has a kubelet that has asked for no certificate, and will renew the one that it was given", async () => {
      expect((await cluster.get("/apis/certificates.k8s.io/v1/certificatesigningrequests")).items).to.deep.equal([]);
      const metrics = `/api/v1/nodes/${NODE}/proxy/metrics`;
      const text = await cluster.api.send("GET", metrics, { signal: AbortSignal.timeout(30_000) });
      expect(Number(/^kubelet_certificate_manager_client_ttl_seconds (.*)/m.exec(text)[1]) / 86_400).to.be.closeTo(
        365,
        1,
      );
    });

    it("refuses traffic for a Service that does not exist, rather than let it hang", async () => {
      const { spec } = await cluster.get("/api/v1/namespaces/default/services/kubernetes");
      const said = await cluster.inPod(`wget -T 20 -O- http://${spec.clusterIP.replace(/1$/, "9")} 2>&1 || true`);
      expect(said).to.include("Connection refused");
    });

    it("gives the pod, the exit code and the last lines of an addon that crashes", async () => {
      const other = await Stack.create("crash");
      stacks.push(other);
      other.write("kubeconfig", cluster.kubeconfig);
      // Without a probe, Kubernetes counts a container as ready for the moment that it runs.
      const readinessProbe = { tcpSocket: { port: 80 } };
      const objs = webServer({ containers: [{ ...busybox("echo no database; exit 3"), readinessProbe }] });
      other.program(`new Addon("web", ${JSON.stringify({ kubeconfig: "kubeconfig", objs, timeoutSeconds: 40 })});`);
      expect(await other.failing("up", "--yes", "--skip-preview")).to.match(
        /pod web-\S+: container main exited with code 3 .* Its last lines:\s+no database/,
      );
    });

    it("reports a node whose kubelet has stopped, and mends it with `up --refresh`", async () => {
      await host.run(["systemctl", "stop", "kubelet"], { signal: AbortSignal.timeout(60_000) });
      const ready = async () =>
        (await cluster.get(`/api/v1/nodes/${NODE}`)).status.conditions.find(({ type }) => type === "Ready").status;
      await eventually("Unknown", ready);
      expect(await stack.up("--refresh")).to.include(`${NODE} is not Ready`);
      expect(await ready()).to.equal("True");
    });

    it("takes back settings that the kubelet does not start with, and finishes the update later", async () => {
      const original = readFileSync(join(stack.directory, "index.ts"), "utf8");
      const args = '{ nodeDefaults: { kubelet: { kubeReserved: { memory: "100Ti" } } }, timeoutSeconds: 30 }';
      stack.write("index.ts", original.replace('"dev"', `"dev", ${args}`));
      expect(await stack.failing("up", "--yes", "--skip-preview")).to.include("the new settings were rolled back");
      expect(await cluster.inPod("echo alive")).to.equal("alive");
      stack.write("index.ts", original);
      expect(await stack.up()).to.include(`configuring ${NODE}`);
    });

    hostContract(() => host);
  });

  it("two-stacks makes an object with the first stack's kubeconfig, and is destroyed in either order", async () => {
    const first = await example("two-stacks/cluster");
    const second = await example("two-stacks/app", { PULUMI_BACKEND_URL: first.env.PULUMI_BACKEND_URL });
    const cluster = await LiveCluster.of(first);
    expect((await cluster.get("/api/v1/namespaces/app/configmaps/settings")).data).to.deep.equal({ colour: "green" });
    expect(await second.pulumi("stack", "export")).not.to.include("client-key-data");

    await first.destroy();
    expect(await onEngine("cluster-test-shared")).to.deep.equal(NOTHING);
    expect(await second.destroy()).to.include("is not there");
  });
});
