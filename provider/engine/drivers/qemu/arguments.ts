// QEMU's command line for a VM. QEMU runs in the VM's folder, so that no socket's path is too long.
import { API_PORT } from "../../spec/identity.js";
import type { Mount } from "../../spec/mounts.js";
import type { Qemu } from "./installation.js";
import { FILES, type VmRecord } from "./records.js";
import { macOf, NICS, SEED_LABEL } from "./seed.js";
import { tagOf } from "./shares.js";

export const SSH_ADDRESS = "127.0.0.1";
/** Every VM has this subnet to itself on its way out, so a cluster's subnets must keep clear of it. */
export const UPLINK_SUBNET = "10.0.2.0/24";

const MIB = 2 ** 20;
const DEFAULT_LIMITS = { cpus: 2, memory: 2048 * MIB };
const BOARDS = { amd64: { type: "q35" }, arm64: { type: "virt", "gic-version": "max" } };
/** Far quicker to emulate than `max`, and new enough for images that are built for x86-64-v2. */
const EMULATED_CPUS = { amd64: "Nehalem", arm64: "cortex-a72" };

/** A list repeats its key. */
type Settings = Record<string, string | number | string[]>;

/** A comma in a value is doubled, or it would start another setting. */
function option(name: string, settings: Settings): string[] {
  const pairs = Object.entries(settings).flatMap(([key, values]) =>
    [values].flat().map((value) => `${key}=${String(value).replaceAll(",", ",,")}`),
  );
  return [`-${name}`, pairs.join(",")];
}

function board({ architecture, accelerator, firmware }: Qemu, { limits }: VmRecord): string[] {
  return [
    ...option("machine", { ...BOARDS[architecture], accel: accelerator }),
    ...["-cpu", accelerator === "tcg" ? EMULATED_CPUS[architecture] : "host"],
    ...option("smp", { cpus: Math.ceil(limits.cpus ?? DEFAULT_LIMITS.cpus) }),
    ...option("m", { size: `${Math.ceil((limits.memory ?? DEFAULT_LIMITS.memory) / MIB)}M` }),
    ...(firmware ? ["-bios", firmware] : []),
    ...option("device", { driver: "virtio-rng-pci" }),
    // GRUB can hang under a BIOS that has no screen.
    ...(architecture === "amd64" ? option("device", { driver: "VGA" }) : []),
    ...option("chardev", { backend: "file", id: "console", path: FILES.console }),
    ...["-serial", "chardev:console"],
  ];
}

function disks(): string[] {
  return [
    ...option("drive", { id: "root", if: "none", format: "qcow2", file: FILES.disk, discard: "unmap" }),
    ...option("device", { driver: "virtio-blk-pci", drive: "root", bootindex: 0 }),
    ...option("blockdev", {
      driver: "vvfat",
      "node-name": "seed",
      dir: FILES.seed,
      label: SEED_LABEL,
      "read-only": "on",
    }),
    ...option("device", { driver: "virtio-blk-pci", drive: "seed" }),
    // Names cloud-init's datasource, so that it looks for no other.
    ...option("smbios", { type: 1, serial: "ds=nocloud" }),
  ];
}

function network({ cluster, role, slot }: VmRecord, sshPort: number): string[] {
  const hostfwd = [`tcp:${SSH_ADDRESS}:${sshPort}-:22`];
  if (role === "control-plane") hostfwd.push(`tcp:${cluster.listenAddress}:${cluster.port}-:${API_PORT}`);
  // No VM boots from the network, and the ROM for that is another package.
  const card = (nic: keyof typeof NICS): string[] =>
    option("device", { driver: "virtio-net-pci", netdev: NICS[nic], mac: macOf(nic, slot), romfile: "" });
  return [
    ...option("netdev", { type: "user", id: NICS.uplink, ipv4: "on", ipv6: "off", net: UPLINK_SUBNET, hostfwd }),
    ...card("uplink"),
    ...option("netdev", {
      type: "stream",
      id: NICS.cluster,
      server: "on",
      "addr.type": "unix",
      "addr.path": FILES.link,
    }),
    ...card("cluster"),
  ];
}

function share(mount: Mount): string[] {
  const id = tagOf(mount);
  // Files stay ordinary files of the user's. QEMU itself refuses writes, whatever the guest's root remounts.
  const access = { security_model: "none", multidevs: "remap", readonly: mount.readOnly ? "on" : "off" };
  return [
    ...option("fsdev", { fsdriver: "local", id, path: mount.hostPath, ...access }),
    ...option("device", { driver: "virtio-9p-pci", fsdev: id, mount_tag: id }),
  ];
}

/** The VM comes up paused. */
export function vmArguments(qemu: Qemu, record: VmRecord, sshPort: number): string[] {
  return [
    "-S",
    ...option("name", { guest: record.name }),
    ...board(qemu, record),
    ...disks(),
    ...network(record, sshPort),
    ...record.mounts.flatMap(share),
  ];
}
