// The product's rules and scripts, with real connections.
import { expect } from "chai";
import { waitFor } from "../../../../provider/engine/base/waiting.js";
import { desiredCluster } from "../../../../provider/engine/cluster/desired-state.js";
import { desiredFirewalls } from "../../../../provider/engine/cluster/firewall/desired.js";
import { dueFirewalls, updateFirewalls } from "../../../../provider/engine/cluster/firewall/update.js";
import { nodeFiles } from "../../../../provider/engine/node/node-files.js";
import { program } from "../../../../provider/engine/node/paths.js";
import { clusterSchema } from "../../../../provider/engine/spec/cluster.js";
import { parse } from "../../../../provider/engine/spec/validate.js";
import { writeFiles } from "../../../../provider/engine/transport/host.js";
import { sampleIdentity } from "../../../support/identity.js";
import { quietOperation } from "../../../support/operation.js";
import { eventually, waitOptions } from "../../../support/waiting.js";
import { ADDRESSES, KUBE_PROXY_IPTABLES, KUBE_PROXY_NFTABLES, shell, useNetwork } from "./network.js";

const FOR_NODES = ["2379", "2380", "10250", "10256", "8472/udp"];
const NODE_PORTS = ["30080", "30080/udp", "30081", "30083"];
const FOR_CLIENTS = ["6443", ...NODE_PORTS, "443"];
const ALL = [...FOR_NODES, ...FOR_CLIENTS, "30082", "pod:80", "service:443"];

const inBoth = (...rules: string[]) => rules.flatMap((rule) => [`iptables ${rule}`, `ip6tables ${rule}`]).join("\n");
const DROP_POLICY = inBoth(
  "-A INPUT -p tcp --dport 22 -j ACCEPT",
  "-A INPUT -p ipv6-icmp -j ACCEPT",
  "-A INPUT -m conntrack --ctstate ESTABLISHED -j ACCEPT",
  "-P INPUT DROP",
  "-P FORWARD DROP",
);

describe("a machine's firewall", () => {
  const network = useNetwork();
  const onMachine = (script: string) => shell(network.machine, script);
  const machines = { api: { host: "127.0.0.1", port: 6443 }, virtualIp: "192.0.2.100" };
  const identity = sampleIdentity({
    clusterId: `fw${process.pid}`,
    name: "k",
    driver: "ssh",
    ipFamily: "dual",
    machines,
  } as never);
  const self = { name: "k-a", role: "control-plane", owner: "cluster", addresses: ADDRESSES.machine, power: "running" };
  const other = { name: "k-b", role: "worker", owner: "b", addresses: ADDRESSES.node, power: "unreachable" };
  let hosts;
  let connection: string;

  const driver = {
    hosts: async () => hosts,
    host: (name: string) => ({
      name,
      run: (argv, options) => network.machine.run(["env", `SSH_CONNECTION=${connection}`, ...argv], options),
    }),
  };
  const cluster = (fields = {}) => ({ driver, identity: { ...identity, ...fields } }) as never;
  const loginFrom = (address: string, port = 22) => (connection = `${address} 50000 192.0.2.10 ${port}`);
  function desired(firewall?: unknown, args = {}) {
    const spec = parse(clusterSchema, { controlPlanes: [{ name: "a", ssh: "a", firewall }], ...args });
    return desiredFirewalls(identity, desiredCluster(spec, identity, true, "."));
  }
  const up = async (firewall?: unknown, args = {}, fields = {}) =>
    updateFirewalls(cluster(fields), await desired(firewall, args), quietOperation());
  const upAsOtherNode = () =>
    updateFirewalls(cluster(), { owner: "b", nodes: {}, ownAddresses: ["127.0.0.1"], balancer: [] }, quietOperation());
  const due = async () =>
    (await dueFirewalls(cluster(), hosts, await desired(), waitOptions().signal)).map(({ host }) => host);

  beforeEach(async () => {
    hosts = [self, other];
    loginFrom(ADDRESSES.login[0]);
    await onMachine("nft flush ruleset; rm -f /etc/localcluster/*; echo FIREWALL=on >/etc/localcluster/machine");
  });

  for (const [name, own] of Object.entries({ "a DROP policy": DROP_POLICY, "no rules of its own": "" })) {
    it(`lets in nodes, pods, the login and the private subnet, and no stranger, with ${name}`, async () => {
      await onMachine(own);
      await up();
      // kube-proxy starts later, and puts its rules ahead of ours.
      await onMachine(KUBE_PROXY_IPTABLES);
      const [owners, local] = [["8080", "32400"], own ? [] : ["30082"]];
      await network.check({
        stranger: own ? { reaches: ["22"], not: [...ALL, ...owners] } : { reaches: ["22", ...owners], not: ALL },
        node: { reaches: [...FOR_NODES, "6443", "30080", "30081", "pod:80"] },
        pod: { reaches: [...FOR_NODES, "6443", "service:443", "node:9100"] },
        neighbour: { reaches: [...FOR_CLIENTS, ...local], not: FOR_NODES },
        machine: { reaches: ["stranger:9100", "pod:80", "2379"] },
      });
      await network.check({ login: { reaches: [...FOR_CLIENTS, ...local], not: FOR_NODES } }, [0]);
    });
  }

  it("keeps a stranger from a NodePort in nftables mode", async () => {
    await onMachine(`${DROP_POLICY}\n${KUBE_PROXY_NFTABLES}`);
    await up();
    await network.check({ stranger: { reaches: ["22"], not: ["30080"] }, neighbour: { reaches: ["30080"] } });
  });

  it("closes the chosen range of NodePorts in ipvs mode, where they are the machine's own ports, but never SSH", async () => {
    loginFrom(ADDRESSES.login[0], 8080);
    const extraArgs = { apiServer: { "service-node-port-range": "8000-9200" } };
    await up(true, { networking: { kubeProxyMode: "ipvs" }, extraArgs });
    await upAsOtherNode();
    await network.check({ stranger: { reaches: ["8080", "32400"], not: ["9100"] }, neighbour: { reaches: ["9100"] } });
  });

  it("closes IPv6 in a cluster of IPv4", async () => {
    await up(true, {}, { podSubnet: ["10.244.0.0/16"], serviceSubnet: ["10.96.0.0/16"] });
    await network.check({ stranger: { reaches: ["22"], not: ["6443", "10250"] } });
  });

  it("opens the API and Services to allowFrom, and keeps that when another resource writes the rules", async () => {
    await onMachine(`${DROP_POLICY}\n${KUBE_PROXY_IPTABLES}`);
    await up({ allowFrom: ["203.0.113.0/24", ADDRESSES.office[1]] });
    hosts = [self];
    await upAsOtherNode();
    await network.check({ office: { reaches: FOR_CLIENTS, not: FOR_NODES }, stranger: { not: ALL } });
  });

  it("leaves open a port that the owner has opened by its number", async () => {
    await onMachine(`${KUBE_PROXY_IPTABLES}
      ${inBoth("-A INPUT -p tcp -m multiport --dports 80,443,30080 -m comment --comment 'my site' -j ACCEPT", "-A INPUT -p tcp --dport 1025:65535 -j ACCEPT")}
      iptables -A INPUT -s ${ADDRESSES.office[0]} -p tcp --dport 10250 -j ACCEPT`);
    await up();
    const not = ["2379", "6443", "10250", "30081", "30080/udp", "pod:80", "service:443"];
    await network.check({ stranger: { reaches: ["443", "30080"], not } });
    await network.check({ office: { reaches: ["10250"], not: ["2379"] } }, [0]);
  });

  it("follows the nodes and the login, and comes back after a flush", async () => {
    hosts = [self];
    await up();
    expect(await due()).to.deep.equal([]);
    await network.check({ node: { reaches: ["22"], not: ["2380", "6443"] } });

    hosts = [self, other];
    loginFrom(`::ffff:${ADDRESSES.office[0]}`);
    expect(await due()).to.deep.equal(["k-a"]);
    await upAsOtherNode();
    expect(await due()).to.deep.equal([]);
    await onMachine("nft flush ruleset");
    expect(await due()).to.deep.equal(["k-a"]);
    const watcher = await onMachine(`${program("firewall-watch")} >/dev/null 2>&1 & echo $!`);
    await eventually([], due);
    // The watcher holds the script's lock until both families are loaded.
    await onMachine(`flock /var/lib/localcluster kill ${watcher}`);
    await network.check({ node: { reaches: ["2380"] }, office: { reaches: ["6443"] }, login: { not: ["6443"] } }, [0]);

    hosts = [self];
    await upAsOtherNode();
    await network.check({ node: { reaches: ["22"], not: ["2380", "6443"] } });
  });

  it("takes a pod's address from outside only on a link that another node shares", async () => {
    await up();
    await network.check({ farPod: { not: ["10250", "pod:80"] }, pod: { reaches: ["10250"] } });
    hosts = [self, { ...other, addresses: ["192.0.2.11", "2001:db8:1::11"] }];
    await up();
    await network.check({ farPod: { reaches: ["10250", "pod:80"] } });
  });

  for (const [whose, update] of Object.entries({ "its own": up, "another resource's": upAsOtherNode })) {
    it(`has ${whose} update replace the rules that let every address in, and leaves none when it is turned off`, async () => {
      const chains = ":LOCALCLUSTER-INPUT - [0:0]\n:LOCALCLUSTER-FORWARD - [0:0]";
      const content = `*filter\n${chains}\n-A LOCALCLUSTER-INPUT -p tcp --dport 10250 -j ACCEPT\nCOMMIT\n`;
      const stored = ["iptables", "ip6tables"].map((name) => ({ path: `/etc/localcluster/${name}.rules`, content }));
      await writeFiles(network.machine, [...stored, ...nodeFiles("machine")], waitOptions().signal);
      await onMachine(`${DROP_POLICY}\n${program("firewall")} on`);
      await network.check({ stranger: { reaches: ["10250"] } });
      await update();
      await network.check({ stranger: { reaches: ["22"], not: ["10250"] } });
      expect(await onMachine(`${program("firewall")} off; iptables-save; ip6tables-save`)).not.to.include(
        "LOCALCLUSTER",
      );
    });
  }

  it("is not touched on a machine that is leaving, or has none by choice", async () => {
    await onMachine("rm /etc/localcluster/machine");
    await up();
    await onMachine("echo FIREWALL=off >/etc/localcluster/machine");
    await up(false);
    expect(await onMachine("ls /etc/localcluster; iptables-save")).to.equal("machine\n");
  });

  it("gives firewalld the same sources, closes what was open to all, and keeps the owner's own", async () => {
    const added = "/var/lib/localcluster/added/firewalld";
    const wide = ["6443/tcp", "2379-2380/tcp", "10250/tcp", "30000-32767/tcp"];
    await onMachine(`echo 'messagebus:x:61000:61000::/:/bin/false' >>/etc/passwd
      dbus-daemon --system --fork >/dev/null
      firewalld --nofork --nopid >/dev/null 2>&1 &`);
    await waitFor("firewalld", waitOptions(), async () => void (await onMachine("firewall-cmd --state")));
    const ports = [...wide, "443/tcp"].map((port) => `--add-port=${port}`).join(" ");
    await onMachine(`firewall-cmd ${ports}; firewall-cmd --permanent ${ports}; printf 'public port %s\\n' ${wide.join(" ")} >${added}
      ${KUBE_PROXY_IPTABLES}`);
    await up();
    expect(await due()).to.deep.equal([]);
    await network.check({
      stranger: { reaches: ["22", "443"], not: ALL.filter((target) => target !== "443") },
      node: { reaches: [...FOR_NODES, "6443"] },
      neighbour: { reaches: FOR_CLIENTS, not: FOR_NODES },
      pod: { reaches: ["10250"] },
    });

    const zone = () => onMachine("firewall-cmd --list-all; firewall-cmd --permanent --list-all");
    hosts = [self];
    await up();
    const kept = await zone();
    expect(kept.match(/^ {2}ports: .*/gm)).to.deep.equal(["  ports: 443/tcp", "  ports: 443/tcp"]);
    expect(kept).to.include(ADDRESSES.login[0]).and.not.include(ADDRESSES.node[0]);
    await onMachine(`${program("firewall")} off`);
    expect(await zone())
      .to.include("443/tcp")
      .and.not.include("rule family");
  });
});
