// What a machine is like, and why it cannot be a node. Nothing here changes it.
import ipaddr from "ipaddr.js";
import { asSubnet, familyOf, overlap } from "../../base/subnets.js";
import type { ScriptOutput } from "../../node/scripts.js";
import { ARCHITECTURES } from "../../sources/releases.js";
import { API_PORT } from "../../spec/identity.js";
import type { Machine } from "../../spec/machine.js";
import { familiesOf, type NetworkingSpec } from "../../spec/networking.js";
import type { Claim } from "./records.js";

/** What the cluster asks of all its machines. */
export interface ClusterNetworking {
  readonly ipFamily: NetworkingSpec["ipFamily"];
  readonly podSubnet?: readonly string[];
  readonly serviceSubnet?: readonly string[];
  readonly virtualIp?: string;
}

const GIB = 2 ** 20;
const MAX_SKEW_SECONDS = 300;
const OLDEST_NODE = 18;
/** Earlier ones lack a Node.js or CNI plugins that serve, and release 10 of RHEL has dropped the plugins. */
const RELEASES: Record<string, (release: number) => boolean> = {
  debian: (n) => !(n < 12),
  ubuntu: (n) => n >= 24,
  rhel: (n) => n === 9,
};
const SUPPORTED = "Debian 12, Ubuntu 24.04 or later ones, Fedora, or release 9 of the RHEL family";
const FILE_SYSTEM = /^(blank|ext[234]|xfs|btrfs|f2fs)$/;

const linksOf = (facts: ScriptOutput): { link: string; address: string; subnet: string }[] =>
  (facts.address ?? []).map((line) => {
    const [link = "", given = ""] = line.split(" ");
    // The address of a point-to-point link comes with no prefix.
    return { link, subnet: given.includes("/") ? given : asSubnet(given), address: given.replace(/\/.*/, "") };
  });

const normal = (address: string): string => (ipaddr.isValid(address) ? ipaddr.parse(address).toString() : address);

/** The node's address in each family, all on one link. `reachedAt` is the name or address that we logged in at. */
export function nodeAddressesOf(
  facts: ScriptOutput,
  { address }: Machine,
  reachedAt: string,
  { ipFamily }: ClusterNetworking,
): Pick<Claim, "addresses" | "link"> | undefined {
  const all = linksOf(facts);
  const given = all.find((each) => each.address === normal(address ?? reachedAt));
  const link = given?.link ?? (address ? undefined : (facts.defaultLink?.[0] ?? all[0]?.link));
  const onLink = [...(given ? [given] : []), ...all.filter((each) => each.link === link)].map((each) => each.address);
  const [first, ...others] = familiesOf(ipFamily).map((family) => onLink.find((each) => familyOf(each) === family));
  return link && first && others.every(Boolean) ? { link, addresses: [first, ...(others as string[])] } : undefined;
}

function systemProblems(facts: ScriptOutput): (string | false)[] {
  const one = (key: string): string => facts[key]?.[0] ?? "";
  const distributions = [one("id"), ...one("like").split(" ")];
  const fits =
    one("id") === "fedora" ||
    (distributions.includes("rhel") ? RELEASES.rhel : RELEASES[one("id")])?.(Number.parseInt(one("release"), 10));
  const isDerived = !RELEASES[one("id")] && distributions.some((each) => each === "debian" || each === "ubuntu");
  return [
    !fits && !isDerived && `runs ${one("id")} ${one("release")}. Use ${SUPPORTED}.`,
    !ARCHITECTURES[one("architecture")] && `has the architecture ${one("architecture")}. Use amd64 or arm64.`,
    !facts.systemd && "does not run systemd. Use a machine that does.",
    ...(facts.lacks ?? []).map((name) => `lacks ${name}. Install it.`),
    one("selinux") === "Enforcing" && "enforces SELinux. Make it permissive, as kubeadm asks.",
    Number.parseInt(one("node").slice(1), 10) < OLDEST_NODE &&
      `has Node.js ${one("node")}, and the node agent needs ${OLDEST_NODE}. Upgrade it, or remove it.`,
    Math.abs(Number(one("clock")) - Date.now() / 1000) > MAX_SKEW_SECONDS &&
      "has a clock that is over five minutes from this machine's. Set it.",
    Number(one("freeKib")) < 2 * GIB && "has under 2 GiB free in /var/lib. Make room.",
  ];
}

function conflictProblems(facts: ScriptOutput, { role }: Machine): (string | false)[] {
  const ports = [10250, ...(role === "control-plane" ? [API_PORT, 2379, 2380] : [])];
  const leftover = facts.kubernetes?.[0];
  if (leftover)
    return [`is in another cluster, or was: it has ${leftover}. Reset it and remove that, or use another machine.`];
  return [
    ...ports.map(
      (port) =>
        facts.port?.includes(`${port}`) === true && `has a program on port ${port}, which Kubernetes needs. Stop that.`,
    ),
    role === "control-plane" &&
      Number(facts.memoryKib?.[0]) < 0.9 * GIB &&
      "has under 1 GiB of memory, which a control plane needs.",
  ];
}

function networkProblems(
  facts: ScriptOutput,
  { name, role }: Machine,
  networking: ClusterNetworking,
  link: string,
): string[] {
  const { virtualIp } = networking;
  const taken = linksOf(facts);
  const clashes = (["podSubnet", "serviceSubnet"] as const).flatMap((key) =>
    (networking[key] ?? []).flatMap((ours) => {
      const clash = taken.find(({ subnet }) => overlap(subnet, ours));
      return clash ? `networking.${key}: ${ours} overlaps ${clash.subnet} on ${name}. Choose another subnet.` : [];
    }),
  );
  if (!virtualIp) return clashes;
  if (taken.some(({ address }) => address === normal(virtualIp)))
    return [...clashes, `apiServer.virtualIp: ${name} has that address. Choose a free one.`];
  const isOnLink = taken.some((each) => each.link === link && overlap(each.subnet, asSubnet(virtualIp)));
  const elsewhere = `apiServer.virtualIp: ${virtualIp} is not in the subnet of ${name}. Choose a free address there.`;
  return role === "worker" || isOnLink ? clashes : [...clashes, elsewhere];
}

function diskProblems(facts: ScriptOutput, { name }: Machine): string[] {
  const advice: Record<string, string> = {
    absent: "is no block device. Correct the path.",
    mounted: "is mounted already. Unmount it.",
    partitioned: "has partitions. Name one of them.",
  };
  return (facts.disk ?? []).flatMap((line) => {
    const [state = "", device] = line.split(" ");
    const problem =
      advice[state] ?? "is not blank, and holds no file system that we mount. Erase it yourself, or use another.";
    return FILE_SYSTEM.test(state) ? [] : `disks: ${device} on ${name} ${problem}`;
  });
}

export function problemsIn(
  facts: ScriptOutput,
  machine: Machine,
  reachedAt: string,
  networking: ClusterNetworking,
): string[] {
  const { name, ssh, address } = machine;
  const problems = [...systemProblems(facts), ...conflictProblems(facts, machine)].filter(Boolean);
  const place = nodeAddressesOf(facts, machine, reachedAt, networking);
  const lacking = `address: ${name} has no ${address ? `address ${address}` : "address"} on a link that has ${familiesOf(networking.ipFamily).join(" and ")}. Set one that it has.`;
  return [
    ...problems.map((problem) => `${ssh ? "ssh" : "driver"}: the machine of ${name} ${problem}`),
    ...(place ? networkProblems(facts, machine, networking, place.link) : [lacking]),
    ...diskProblems(facts, machine),
  ];
}
