// What cloud-init is told. QEMU shows the folder to the guest as a FAT disk, so no tool has to build an image.
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import ssh2 from "ssh2";
import { prefixOf } from "../../base/subnets.js";
import { toYaml } from "../../base/yaml.js";
import { addressIn } from "../../spec/identity.js";
import type { Mount } from "../../spec/mounts.js";
import { FILES, type VmRecord } from "./records.js";
import { mountTable } from "./shares.js";

export const USER = "localcluster";
export const SEED_LABEL = "CIDATA";
/** The guest's names for its way out, and for the link that the cluster's VMs share. */
export const NICS = { uplink: "uplink0", cluster: "cluster0" } as const;

const SEED_IN_GUEST = "/mnt/localcluster-seed";
const MOUNT_TABLE = "fstab";

/** For root, after each boot. `mount --all` skips what is mounted. The first mounts the seed, if need be. */
export const MOUNT_COMMANDS = [
  ["mount", "--all", "--types", "vfat"],
  ["mount", "--all", "--fstab", `${SEED_IN_GUEST}/${MOUNT_TABLE}`],
] as const;

export interface Keys {
  readonly privateKey: string;
  /** As in known_hosts: the type, a space, and the key in base64. */
  readonly hostKey: string;
}

export const macOf = (nic: keyof typeof NICS, slot: number): string =>
  `52:54:00:6c:${nic === "uplink" ? "00" : "01"}:${slot.toString(16).padStart(2, "0")}`;

function userData({ name }: VmRecord, userKey: string, host: ssh2.utils.KeyPairReturn): object {
  return {
    hostname: name,
    manage_etc_hosts: "localhost",
    users: [{ name: USER, shell: "/bin/bash", sudo: "ALL=(ALL) NOPASSWD:ALL", ssh_authorized_keys: [userKey] }],
    ssh_pwauth: false,
    ssh_keys: { ed25519_private: host.private, ed25519_public: host.public },
    // Only root may read the seed, which holds the host's key.
    mounts: [[`LABEL=${SEED_LABEL}`, SEED_IN_GUEST, "vfat", "ro,umask=077,nofail", "0", "0"]],
  };
}

function networkConfig({ cluster, slot }: VmRecord): object {
  const nic = (kind: keyof typeof NICS, settings: object): object => ({
    [NICS[kind]]: { match: { macaddress: macOf(kind, slot) }, "set-name": NICS[kind], ...settings },
  });
  const addresses = cluster.nodeSubnet.map((subnet) => `${addressIn(subnet, slot)}/${prefixOf(subnet)}`);
  return {
    version: 2,
    ethernets: { ...nic("uplink", { dhcp4: true }), ...nic("cluster", { addresses, "accept-ra": false }) },
  };
}

/** Makes the VM's keys too. */
export async function writeSeed(folder: string, record: VmRecord): Promise<void> {
  const user = ssh2.utils.generateKeyPairSync("ed25519");
  const host = ssh2.utils.generateKeyPairSync("ed25519");
  const keys: Keys = { privateKey: user.private, hostKey: host.public };
  const files = {
    "meta-data": toYaml({ "instance-id": `${record.cluster.clusterId}-${record.name}`, "local-hostname": record.name }),
    "user-data": `#cloud-config\n${toYaml(userData(record, user.public, host))}`,
    "network-config": toYaml(networkConfig(record)),
  };
  await mkdir(join(folder, FILES.seed), { mode: 0o700 });
  for (const [name, text] of Object.entries(files)) {
    await writeFile(join(folder, FILES.seed, name), text, { mode: 0o600 });
  }
  await writeFile(join(folder, FILES.keys), JSON.stringify(keys), { mode: 0o600 });
}

/** Only while the VM is off: QEMU lays the disk out when it starts. */
export function writeMountTable(folder: string, mounts: readonly Mount[]): Promise<void> {
  return writeFile(join(folder, FILES.seed, MOUNT_TABLE), mountTable(mounts));
}

export async function readKeys(folder: string): Promise<Keys> {
  return JSON.parse(await readFile(join(folder, FILES.keys), "utf8")) as Keys;
}
