import { expect } from "chai";
import { Stack } from "../support/stack.js";
import { LiveCluster, NOTHING, onEngine, webServer } from "./live-cluster.js";

describe("networks", () => {
  let stack: Stack;
  beforeEach(async () => {
    stack = await Stack.create("networks");
  });
  afterEach(() => stack.dispose());

  async function withWebServer(name: string, networking: object) {
    stack.program(`
      const cluster = new LocalCluster("${name}", { networking: ${JSON.stringify(networking)} });
      new Addon("web", { cluster, objs: ${JSON.stringify(webServer())} });
      export const kubeconfig = cluster.kubeconfig;
    `);
    await stack.up();
    return LiveCluster.of(stack);
  }

  it("are reserved for many clusters at once, with no name, subnet or port shared", async () => {
    stack.program(`for (const name of ["a", "b", "c", "d"]) new LocalCluster(name);`);
    // Their identities alone: no node starts.
    await stack.up("--target=**:ClusterVersion::*", "--target=**:ClusterIdentity::*");
    const { resources } = JSON.parse(await stack.pulumi("stack", "export")).deployment;
    const values = resources.flatMap(({ outputs: { __facts: facts } = {} }) =>
      facts
        ? [facts.clusterName, facts.endpoint, facts.internalEndpoint.host, facts.podSubnet, facts.serviceSubnet]
        : [],
    );
    expect(new Set(values).size).to.equal(4 * 5);
    await stack.destroy();
    expect(await onEngine("networks-test-a")).to.deep.equal(NOTHING);
  });

  it("can be IPv6 alone", async () => {
    const cluster = await withWebServer("v6", { ipFamily: "ipv6" });
    expect((await cluster.get("/api/v1/namespaces/default/services/web")).spec.ipFamilies).to.deep.equal(["IPv6"]);
    expect(await cluster.fetchInPod("http://web")).to.equal("hello");
  });

  it("can have their Services balanced by IPVS", async () => {
    const cluster = await withWebServer("ipvs", { kubeProxyMode: "ipvs" });
    expect(await cluster.fetchInPod("http://web")).to.equal("hello");
    const { clusterIP } = (await cluster.get("/api/v1/namespaces/default/services/web")).spec;
    const inHex = Buffer.from(clusterIP.split(".").map(Number)).toString("hex").toUpperCase();
    expect(await cluster.inPod("cat /proc/net/ip_vs", { hostNetwork: true })).to.include(`TCP  ${inHex}:0050 rr`);
  });

  it("can be left to an addon, whose pods reach the API at internalEndpoint", async () => {
    stack.program(`
      const cluster = new LocalCluster("bare", { networking: { cni: "none", kubeProxyMode: "none" } });
      const data = { host: cluster.internalEndpoint.host, port: cluster.internalEndpoint.port.apply(String) };
      new Addon("network", { cluster, objs: [{ apiVersion: "v1", kind: "ConfigMap", metadata: { name: "api" }, data }] });
      export const kubeconfig = cluster.kubeconfig;
    `);
    await stack.up();
    const cluster = await LiveCluster.of(stack);
    expect((await cluster.get("/apis/apps/v1/daemonsets")).items).to.deep.equal([]);
    const { host, port } = (await cluster.get("/api/v1/namespaces/default/configmaps/api")).data;
    const early = { hostNetwork: true, tolerations: [{ operator: "Exists" }] };
    expect(await cluster.inPod(`wget -O- http://${host}:${port} 2>&1 || true`, early)).to.include("400 Bad Request");
    await stack.pulumi("refresh", "--yes", "--skip-preview", "--expect-no-changes");
  });
});
