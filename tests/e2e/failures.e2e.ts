import { once } from "node:events";
import { createServer } from "node:http";
import { expect } from "chai";
import { Stack } from "../support/stack.js";
import { NOTHING, onEngine } from "./live-cluster.js";

const NAME = "e2e-failing";

describe("a creation that fails", () => {
  let stack: Stack;
  let server;
  let port: number;
  const failingUp = (args: object) => {
    stack.program(`new LocalCluster("dev", ${JSON.stringify({ name: NAME, ...args })});`);
    return stack.failing("up", "--yes", "--skip-preview");
  };

  before(async () => {
    server = createServer((_, response) => response.writeHead(503).end()).listen(0, "127.0.0.1");
    await once(server, "listening");
    port = server.address().port;
    stack = await Stack.create("failing");
  });
  after(async () => {
    server.close();
    await stack.dispose();
  });

  it("names a port that is in use", async () => {
    expect(await failingUp({ apiServer: { port } })).to.include(
      `apiServer.port: 127.0.0.1:${port} is in use by another`,
    );
    expect(await onEngine(NAME)).to.deep.equal(NOTHING);
  });

  it("names a download that fails, and the setting that redirects it", async () => {
    const output = await failingUp({ sources: { releases: `http://127.0.0.1:${port}` } });
    expect(output).to.match(/Could not download .*\.sha256: the server answered 503/);
    expect(output).to.include("set sources.releases");
  });

  it("is replaced after a refresh that finds no node", async () => {
    expect(await stack.changes("--refresh")).to.include({ "ClusterIdentity dev": "replace" });
  });

  it("refuses a name that another stack's cluster has", async () => {
    const other = await Stack.create("other");
    other.program(`new LocalCluster("dev", { name: "${NAME}" });`);
    expect(await other.failing("up", "--yes", "--skip-preview")).to.include("that this resource does not own");
    await other.dispose();
    expect((await onEngine(NAME)).networks).to.have.length(1);
  });

  // kubeadm accepts this, and the kubelet exits on it.
  const brokenKubelet = { nodeDefaults: { kubelet: { kubeReserved: { memory: "100Ti" } } }, timeoutSeconds: 45 };

  it("quotes the kubelet when `kubeadm init` fails, and with deleteOnFailure leaves no host", async () => {
    const output = await failingUp({ ...brokenKubelet, deleteOnFailure: true });
    expect(output).to.include("kubeadm init");
    expect(output).to.match(/The kubelet's log says:[\s\S]*invalid Node Allocatable configuration/);
    expect(output.match(/invalid Node Allocatable/g)).to.have.length(1);
    expect(output).not.to.match(/\b[a-z0-9]{6}\.[a-z0-9]{16}\b/);
    expect(await onEngine(NAME)).to.deep.include({ containers: [], volumes: [] });
  });

  it("keeps the host otherwise, until destroy", async () => {
    await failingUp(brokenKubelet);
    expect((await onEngine(NAME)).containers).to.include(`${NAME}-control-plane-1`);
    await stack.destroy();
    expect(await onEngine(NAME)).to.deep.equal(NOTHING);
  });
});
