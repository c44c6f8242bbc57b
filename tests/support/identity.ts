import type { Identity } from "../../provider/engine/spec/identity.js";

export const SUBNETS = {
  ipv4: { nodeSubnet: ["10.213.0.0/24"], podSubnet: ["10.244.0.0/16"], serviceSubnet: ["10.96.0.0/16"] },
  ipv6: {
    nodeSubnet: ["10.213.0.0/24", "fd00:1::/64"],
    podSubnet: ["fd00:2::/56"],
    serviceSubnet: ["fd00:3::/112"],
  },
  dual: {
    nodeSubnet: ["10.213.0.0/24", "fd00:1::/64"],
    podSubnet: ["10.244.0.0/16", "fd00:2::/56"],
    serviceSubnet: ["10.96.0.0/16", "fd00:3::/112"],
  },
};

/** The identity of a cluster that has no engine and no keys. */
export const sampleIdentity = (fields: Partial<Identity> = {}) =>
  ({
    clusterId: "0123456789abcdef",
    name: "dev",
    driver: "docker",
    dnsDomain: "cluster.local",
    ipFamily: "ipv4",
    cni: "builtin",
    secretsKey: btoa("k".repeat(32)),
    ca: { cert: "", key: "" },
    listenAddress: "127.0.0.1",
    port: 36443,
    ...SUBNETS[fields.ipFamily ?? "ipv4"],
    ...fields,
  }) as Identity;
