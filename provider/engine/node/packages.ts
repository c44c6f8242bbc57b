// The distribution's packages that a host needs, by their names in each family.
import type { RuntimeName } from "../spec/runtime.js";

export type Family = "debian" | "rhel";
export type Packages = Readonly<Record<Family, readonly string[]>>;

const both = (...names: string[]): Packages => ({ debian: names, rhel: names });

/** Node.js and arping serve the node agent. */
export const NODE_PACKAGES: Packages = {
  debian:
    "ca-certificates curl procps mount containernetworking-plugins conntrack iproute2 iptables nodejs iputils-arping".split(
      " ",
    ),
  rhel: "ca-certificates procps-ng containernetworking-plugins conntrack-tools iproute iptables-nft nodejs iputils".split(
    " ",
  ),
};

/** Besides those of a node: its init, and the programs of the API's load balancer and the sidecars. */
const CONTAINER_PACKAGES: readonly string[] = ["systemd", "systemd-sysv", "nftables", "haproxy", "docker-registry"];
export const MACHINE_PACKAGES: Packages = both("kmod", "e2fsprogs");
export const VIRTUAL_IP_PACKAGES: Packages = both("keepalived");

/** What is not among these comes from the runtime's own releases. A name with "?" is left out where there is none. */
export const RUNTIME_PACKAGES: Record<RuntimeName, Packages> = {
  containerd: both("runc"),
  "cri-o": both("skopeo", "dbus"),
  docker: { debian: ["docker.io", "docker-cli?"], rhel: ["docker-ce"] },
};

/** Debian's is 1.7. It serves a node that was made with it, and a bundle that has no other. */
export const PACKAGED_CONTAINERD: Packages = { debian: ["containerd"], rhel: [] };

/** Those of the image that containers start from. */
export const NODE_IMAGE_PACKAGES: readonly string[] = [
  ...CONTAINER_PACKAGES,
  ...NODE_PACKAGES.debian,
  ...RUNTIME_PACKAGES.containerd.debian,
];
