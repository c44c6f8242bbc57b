// One guest with a DROP policy. The lab comes to it from addresses that are on none of its subnets.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { connect } from "node:net";
import { expect } from "chai";
import { Stack } from "../support/stack.js";
import { eventually } from "../support/waiting.js";
import { install, loginOf, useGuests } from "./guests.js";
import { LiveCluster, webServer } from "./live-cluster.js";

const MACHINE = "10.0.2.3";
const [LOGIN, MOVED, STRANGER] = ["198.51.100.7", "198.51.100.8", "203.0.113.66"];
const [SSH, ETCD, ETCD_PEERS, API, KUBELET, NODE_PORT] = [22, 2379, 2380, 6443, 10_250, 30_080];

const ip = (...commands: string[]) => execFileSync("ip", ["-batch", "-"], { input: commands.join("\n") });
const logInFrom = (address: string) => ip(`route replace ${MACHINE}/32 dev near src ${address}`);

async function portsOpenTo(localAddress: string) {
  const tries = [SSH, ETCD, ETCD_PEERS, API, KUBELET, NODE_PORT].map((port) => {
    const socket = connect({ host: MACHINE, port, localAddress });
    return once(socket, "connect", { signal: AbortSignal.timeout(5000) })
      .then(
        () => [port],
        () => [],
      )
      .finally(() => socket.destroy());
  });
  return (await Promise.all(tries)).flat();
}

describe("the firewall of a machine with a DROP policy", () => {
  const guests = useGuests("bare", { address: MACHINE });
  let stack: Stack;

  function program(firewall?: object) {
    stack.program(`
      const cluster = new LocalCluster("f", ${JSON.stringify({ controlPlanes: [{ ssh: loginOf(guests[0]), firewall }] })});
      export const kubeconfig = cluster.kubeconfig;
    `);
  }
  const processes = () => guests[0].ssh("pidof kubelet containerd etcd kube-apiserver");

  before(async () => {
    stack = await Stack.create("firewall");
    await install(guests[0], "iptables");
    await guests[0].ssh(`for rule in '-i lo' '-p tcp --dport 22' '-m conntrack --ctstate ESTABLISHED'; do iptables -A INPUT $rule -j ACCEPT; done
      iptables -P INPUT DROP; iptables -P FORWARD DROP`);
    ip(...[LOGIN, MOVED, STRANGER].map((address) => `address replace ${address}/32 dev lo`));
    logInFrom(LOGIN);
  });
  after(() => {
    if (!stack) return;
    stack.remove();
    ip(
      `route delete ${MACHINE}/32`,
      ...[LOGIN, MOVED, STRANGER].map((address) => `address delete ${address}/32 dev lo`),
    );
  });

  it("lets the login reach the API and a NodePort, and a stranger only SSH", async () => {
    program();
    await stack.up();
    const cluster = await LiveCluster.of(stack);
    const [deployment, service] = webServer({}, { type: "NodePort", ports: [{ port: 80, nodePort: NODE_PORT }] });
    await cluster.post("/apis/apps/v1/namespaces/default/deployments", deployment);
    await cluster.post("/api/v1/namespaces/default/services", service);
    await eventually([SSH, API, NODE_PORT], () => portsOpenTo(LOGIN), undefined, 300);
    expect(await portsOpenTo(STRANGER)).to.deep.equal([SSH]);
  });

  it("follows a login that has moved, and allowFrom, with nothing restarted", async () => {
    const before = await processes();
    logInFrom(MOVED);
    await stack.up();
    expect(await Promise.all([MOVED, LOGIN].map(portsOpenTo))).to.deep.equal([[SSH, API, NODE_PORT], [SSH]]);
    program({ allowFrom: ["203.0.113.0/24"] });
    await stack.up();
    expect(await portsOpenTo(STRANGER)).to.deep.equal([SSH, API, NODE_PORT]);
    expect(await processes()).to.equal(before);
    await stack.pulumi("preview", "--refresh", "--expect-no-changes");
  });

  it("is back after a flush", async () => {
    await guests[0].ssh("iptables -t mangle -F");
    await eventually([SSH], () => portsOpenTo(LOGIN));
  });

  it("is back after a power cut, which the owner's rules are not", async () => {
    await guests[0].ssh("sync");
    await guests[0].cutPower();
    await guests[0].boot();
    await eventually([SSH, API, NODE_PORT], () => portsOpenTo(MOVED), undefined, 300);
    expect(await portsOpenTo(LOGIN)).to.deep.equal([SSH]);
  });
});
