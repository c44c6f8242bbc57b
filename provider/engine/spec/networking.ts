import { isIP } from "node:net";
import ipaddr from "ipaddr.js";
import { z } from "zod";
import { addressAt, type Family, familyOf, hostAndPort, overlap, prefixOf } from "../base/subnets.js";
import { BUILT_IN_NETWORKS } from "./drivers.js";
import { NETWORKING_KEYS_OF_OTHERS } from "./other-tools.js";
import { property, section } from "./properties.js";
import { DNS_NAME, flag, integer, ipAddress, oneOf, portNumber, setOf, text } from "./scalars.js";

type PrefixLimits = Record<Family, readonly [number, number]>;

export function subnet(limits: PrefixLimits): z.ZodType<string> {
  return text.transform((value, context) => {
    const [, address = "", digits] = /^([^/%]+)\/(\d{1,3})$/.exec(value) ?? [];
    const prefix = Number(digits);
    const [shortest, longest] = limits[familyOf(address)];
    if (!isIP(address)) {
      context.addIssue(`"${value}" is not a subnet. Write one like "10.244.0.0/16".`);
    } else if (prefix < shortest || prefix > longest) {
      context.addIssue(`${value} must have a prefix from /${shortest} to /${longest}.`);
    } else {
      const first = `${addressAt(`${address}/${prefix}`, 0)}/${prefix}`;
      if (first === `${ipaddr.parse(address)}/${prefix}`) return first;
      context.addIssue(`${value} is not the start of its subnet. Did you mean "${first}"?`);
    }
    return z.NEVER;
  });
}

/** One subnet, or one of each family with a comma between, as kubeadm takes them. */
function subnets(limits: PrefixLimits): z.ZodType<string[] | undefined> {
  return z
    .preprocess(
      (value) => (typeof value === "string" ? value.split(",") : value),
      z.array(subnet(limits), 'must be a subnet, such as "10.244.0.0/16".'),
    )
    .refine((all) => new Set(all.map(familyOf)).size === all.length, "must hold one subnet of each family at most.")
    .transform((all) => all.toSorted((a, b) => familyOf(a).localeCompare(familyOf(b))))
    .optional();
}

const network = text
  .regex(/^[a-zA-Z0-9][\w.-]*$/, 'must be the name of a network, such as "shop_default".')
  .refine(
    (name) => !BUILT_IN_NETWORKS.includes(name),
    "must not be one of the engine's own networks, where names do not resolve. Create one with `docker network create`.",
  );

const settings = {
  nodeSubnet: property(subnets({ ipv4: [8, 24], ipv6: [48, 112] }), {
    about: "The subnet for the nodes' addresses.",
    default: "a free one",
    change: "replaces",
  }),
  podSubnet: property(subnets({ ipv4: [8, 24], ipv6: [48, 64] }), {
    about: "The subnet for pods. Each node gets a /24 of it, or a /64 with IPv6.",
    default: "a free one",
    change: "replaces",
  }),
  serviceSubnet: property(subnets({ ipv4: [12, 27], ipv6: [108, 123] }), {
    about: "The subnet for Services.",
    default: "a free one",
    change: "replaces",
  }),
  dnsDomain: property(text.regex(DNS_NAME, 'must be a domain, such as "cluster.local".').default("cluster.local"), {
    about: "The cluster's DNS domain.",
    change: "replaces",
  }),
  ipFamily: property(oneOf(["ipv4", "ipv6", "dual"]).default("ipv4"), {
    about:
      "`ipv4`, `ipv6` or `dual`. With `dual`, each subnet argument takes one subnet of each family, separated by a comma.",
    change: "replaces",
  }),
  cni: property(oneOf(["builtin", "none"]).default("builtin"), {
    about: "`builtin`, or `none` to install your own CNI plugin with an `Addon`.",
    change: "replaces",
  }),
  kubeProxyMode: property(oneOf(["iptables", "nftables", "ipvs", "none"]).default("iptables"), {
    about: "`iptables`, `nftables` (from Kubernetes 1.31), `ipvs`, or `none` for no kube-proxy.",
    change: "rolling",
  }),
  network: property(network.optional(), {
    about:
      "An existing Docker or Podman network that the nodes also join, so that pods and its containers reach each other by name.",
    change: "in place",
  }),
  nonMasqueradeCidrs: property(setOf(subnet({ ipv4: [0, 32], ipv6: [0, 128] })).default([]), {
    about: "Destinations that pods reach without masquerading (SNAT), in addition to pods and nodes.",
    change: "in place",
  }),
  vxlan: property(oneOf(["auto", "always"]).default("auto"), {
    about:
      "When pod traffic goes through VXLAN. `auto` uses it only between machines on different networks. Most clouds need `always`.",
    change: "in place",
  }),
  dnsReplicas: property(integer(1, 100).optional(), {
    about: "How many CoreDNS pods run.",
    default: "1, or 2 with several control planes",
    change: "in place",
  }),
  logDnsQueries: property(flag.default(false), { about: "Makes CoreDNS log every query.", change: "in place" }),
};

export const networkingSchema = section(settings, { misplaced: NETWORKING_KEYS_OF_OTHERS });

const certificateName = text
  .toLowerCase()
  .refine((name) => isIP(name) !== 0 || DNS_NAME.test(name.replace(/^\*\./, "")), "must be a host name or an address.");

/** It comes out as "host:port". */
const endpoint = text.transform((value, context) => {
  const [, ipv6, name, port = "6443"] =
    /^(?:https:\/\/)?(?:\[(.+)\]|([^:/]+))(?::(\d+))?\/?$/.exec(value.toLowerCase()) ?? [];
  const host = ipv6 ?? name ?? "";
  if ((isIP(host) || DNS_NAME.test(host)) && portNumber.safeParse(port).success) return hostAndPort(host, Number(port));
  context.addIssue('must be a host and a port, such as "api.example.com:6443".');
  return z.NEVER;
});

export const apiServerSchema = section({
  listenAddress: property(ipAddress.default("127.0.0.1"), {
    about: "The address on which the API is published, on the machine that runs Docker, Podman or QEMU.",
    change: "refused",
  }),
  port: property(portNumber.optional(), {
    about: "The port on which the API is published.",
    default: "a free one",
    change: "refused",
  }),
  certSANs: property(setOf(certificateName).default([]), {
    about: "Extra names and addresses for the API server's certificate.",
    change: "in place",
  }),
  virtualIp: property(ipAddress.optional(), {
    about: "An unused address on the control plane machines' network. keepalived assigns it to a healthy one.",
    change: "refused",
  }),
  endpoint: property(endpoint.optional(), {
    about: '`"host:port"` of your own load balancer, in front of port 6443 of the control plane machines.',
    change: "refused",
  }),
});

export type NetworkingSpec = z.output<typeof networkingSchema>;

export const SUBNET_KEYS = ["nodeSubnet", "podSubnet", "serviceSubnet"] as const;

export const familiesOf = (ipFamily: NetworkingSpec["ipFamily"]): Family[] =>
  ipFamily === "dual" ? ["ipv4", "ipv6"] : [ipFamily];

/** What is wrong with the subnets taken together, for a cluster of `nodeCount` nodes. */
export function networkingProblems(networking: NetworkingSpec, nodeCount: number): string[] {
  const given = SUBNET_KEYS.flatMap((key) => (networking[key] ?? []).map((range) => ({ key, range })));
  const problems = given.flatMap(({ key, range }, index) => {
    const family = familyOf(range);
    const clash = given.slice(0, index).find((other) => overlap(other.range, range));
    const room = 2 ** ((family === "ipv4" ? 24 : 64) - prefixOf(range));
    if (!familiesOf(networking.ipFamily).includes(family)) {
      return `networking.${key}: ${range} needs networking.ipFamily to be "${family}" or "dual".`;
    }
    if (clash) return `networking.${key}: ${range} overlaps networking.${clash.key}. Choose separate subnets.`;
    if (key === "podSubnet" && room < nodeCount) {
      return `networking.podSubnet: ${range} has room for ${room} of the ${nodeCount} nodes. Choose a shorter prefix.`;
    }
    return [];
  });
  if (networking.cni === "none" && networking.nonMasqueradeCidrs.length > 0) {
    problems.push(
      'networking.nonMasqueradeCidrs: only the builtin network reads it, and cni is "none". Remove one of the two.',
    );
  }
  return problems;
}
