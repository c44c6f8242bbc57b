import { expect } from "chai";
import { Stack } from "../support/stack.js";
import { busybox, isOfNode, LiveCluster, NOTHING, onEngine } from "./live-cluster.js";

const NAME = "e2e-data";
const [FIRST, EXTRA] = [`${NAME}-control-plane-1`, `${NAME}-extra`];
const UP = ["up", "--yes", "--skip-preview"];

describe("a file in a volume on a ClusterNode", () => {
  let stack: Stack;
  let cluster: LiveCluster;

  function program(args = {}, node: object | false = {}) {
    stack.program(`
      const cluster = new LocalCluster("dev", ${JSON.stringify({ name: NAME, ...args })});
      ${node ? `new ClusterNode("extra", { cluster, ...${JSON.stringify(node)} });` : ""}
      export const kubeconfig = cluster.kubeconfig;
    `);
  }
  function up(args = {}, node: object | false = {}) {
    program(args, node);
    return stack.up();
  }
  const onVolume = (script: string) =>
    cluster.inPod("", {
      containers: [{ ...busybox(script), volumeMounts: [{ name: "data", mountPath: "/data" }] }],
      volumes: [{ name: "data", persistentVolumeClaim: { claimName: "data" } }],
      nodeSelector: { "kubernetes.io/hostname": EXTRA },
    });

  before(async () => {
    stack = await Stack.create("data");
    await up();
    cluster = await LiveCluster.of(stack);
    const spec = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };
    await cluster.post("/api/v1/namespaces/default/persistentvolumeclaims", { metadata: { name: "data" }, spec });
    await onVolume("echo kept >/data/file");
  });
  after(() => stack.dispose());

  it("keeps the cluster and the node from being replaced, at preview", async () => {
    program({ networking: { dnsDomain: "other.test" } });
    expect(await stack.failing("preview")).to.include("The cluster holds the data of the claim default/data");
    program({}, { name: "other" });
    expect(await stack.failing("preview")).to.include(`${EXTRA} holds the data of the claim default/data`);
  });

  it("survives when the node is taken out of the stopped cluster", async () => {
    await up({ state: "stopped" });
    program({ state: "stopped" }, false);
    expect(await stack.failing(...UP)).to.include(`${EXTRA} may hold the data of claims`);
    await up();
    expect(await onVolume("cat /data/file")).to.equal("kept");
  });

  it("goes with the node under allowDataLoss, though the cluster is stopped", async () => {
    await up({ state: "stopped" });
    await up({ state: "stopped", allowDataLoss: true }, false);
    const { containers, volumes } = await onEngine(NAME);
    expect(containers).to.include(FIRST).and.not.include(EXTRA);
    expect(volumes.filter(isOfNode)).to.have.length(1);
    await stack.destroy();
    expect(await onEngine(NAME)).to.deep.equal(NOTHING);
  });
});
