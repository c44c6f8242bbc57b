// Real keepalived on two machines. A web server stands in for each API server, so no second control plane runs.
import { expect } from "chai";
import { openCluster } from "../../provider/engine/cluster/cluster.js";
import { listedMachines } from "../../provider/engine/cluster/desired-state.js";
import { clusterSchema } from "../../provider/engine/spec/cluster.js";
import { quietOperation } from "../support/operation.js";
import { PASSWORD } from "../support/proxy-network.js";
import { Stack } from "../support/stack.js";
import { eventually } from "../support/waiting.js";
import { loginOf, useGuests } from "./guests.js";
import { behindProxy } from "./proxy.js";

const VIRTUAL_IP = "10.0.2.100";
const SERVER = `https.createServer({ key: fs.readFileSync("/k"), cert: fs.readFileSync("/c") }, (_, response) =>
  response.writeHead(fs.existsSync("/ill") ? 500 : 200).end(os.hostname())).listen(6443)`;

describe("apiServer.virtualIp", () => {
  const guests = useGuests("bare", ...["10.0.2.3", "10.0.2.4"].map((address) => ({ address, memory: "1100M" })));
  let stack: Stack;
  let network;
  let args;

  const holds = async (guest) => (await guest.ssh(`ip -brief address show to ${VIRTUAL_IP}`)) !== "";
  async function isOn(index: number, others = guests) {
    await eventually(
      others.map((guest) => guest === guests[index]),
      () => Promise.all(others.map(holds)),
    );
    const answer = () => others.at(-1).ssh(`curl --silent --insecure --max-time 5 https://${VIRTUAL_IP}:6443`);
    await eventually(guests[index].settings.name, answer);
  }

  before(async function () {
    network = await behindProxy(this, "127.0.0.1");
    stack = await Stack.create("floating");
    const controlPlanes = guests.map((guest) => ({ ssh: loginOf(guest) }));
    args = { name: "f", kubernetes: false, controlPlanes, apiServer: { virtualIp: VIRTUAL_IP }, ...network.args };
    stack.program(`new LocalCluster("f", ${JSON.stringify(args)});`);
  });
  after(async () => {
    await network?.close();
    stack?.remove();
  });

  it("has its packages installed through a proxy that was named on loopback", async () => {
    stack.env.HTTPS_PROXY = network.proxy;
    const output = await stack.up();
    expect(output).to.include(`NO_PROXY leaves out ${VIRTUAL_IP}`).and.not.include("pulls will fail");
    expect(await guests[0].ssh("grep ^https_proxy /etc/localcluster/environment")).to.include("@10.0.2.1:");
    expect(output + (await stack.state())).not.to.include(PASSWORD);
  });

  it("goes to the machine whose API answers", async () => {
    await guests[1].ssh("touch /ill");
    for (const guest of guests) {
      await guest.ssh(`openssl req -x509 -newkey ec -pkeyopt group:P-256 -noenc -subj /CN=x -keyout /k -out /c 2>/dev/null
        systemd-run --quiet node -e '${SERVER}'`);
    }
    const { resources } = JSON.parse(await stack.pulumi("stack", "export", "--show-secrets")).deployment;
    const identity = JSON.parse(
      resources.find(({ type }) => type.endsWith("ClusterIdentity")).outputs.__identity.plaintext,
    );
    const [spec, operation] = [clusterSchema.parse(args), quietOperation({ env: process.env })];
    const { driver } = await openCluster(identity, "1.34.3", spec, operation, {
      desired: listedMachines(spec, "f"),
      others: [],
      hostKeys: {},
    });
    const backends = (await driver.hosts()).map(({ name, addresses }) => ({ name, address: addresses[0] }));
    await driver.endpoint.configure(backends, operation);
    await isOn(0);
  });

  it("moves when its holder fails its health check", async () => {
    await guests[1].ssh("rm /ill");
    await guests[0].ssh("touch /ill");
    await isOn(1);
  });

  it("moves when its holder is halted", async () => {
    await guests[0].ssh("rm /ill");
    await guests[1].cutPower();
    await isOn(0, [guests[0]]);
  });

  it("is given up at destroy, which does not wait for the halted machine", async () => {
    expect(await stack.destroy()).to.include("is left as it is");
    expect(await holds(guests[0])).to.equal(false);
  });
});
