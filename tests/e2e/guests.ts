// Guests of a suite's own, in the place of the lab's engine: never more than two run at once.
import { rmSync } from "node:fs";
import { SshHost } from "../../provider/engine/transport/ssh/ssh-host.js";
import { buildDisk, builtPart, type DiskKind } from "../lab/build.js";
import { askLab } from "../lab/control.js";
import { Guest, type GuestSettings } from "../lab/guest.js";
import { isInLab, ownBuilds, runFile } from "../lab/layout.js";
import { quietOperation } from "../support/operation.js";
import { skip } from "../support/programs.js";

export function needReleases(context: Mocha.Context) {
  if (isInLab() && !ownBuilds())
    skip(context, "no package source has this runtime: see LOCALCLUSTER_LAB_RELEASES in sdk-docs/testing.md");
}

export function needLab(context: Mocha.Context) {
  if (!isInLab())
    skip(
      context,
      "it needs machines to change, which only the lab has: npm run lab -- --with=baredisk,podmandisk,cloud-image npm run test:e2e",
    );
}

/** The list is filled before the suite's tests run. */
export function useGuests(kind: DiskKind, ...desired: (Partial<GuestSettings> & { address: string })[]) {
  const guests: Guest[] = [];
  before(async function () {
    needLab(this);
    const disk = await buildDisk(kind);
    await askLab("engine", "off");
    for (const [index, settings] of desired.entries()) {
      const name = `machine${index + 1}`;
      const changes = runFile(`${name}.cow`);
      rmSync(changes, { force: true });
      guests.push(
        new Guest({ name, disk, changes, kernel: builtPart("kernel"), memory: "2G", isSecond: index > 0, ...settings }),
      );
    }
    await Promise.all(guests.map((guest) => guest.boot()));
  });
  after(async () => {
    if (guests.length === 0) return;
    await Promise.all(guests.map((guest) => guest.cutPower()));
    for (const { settings } of guests)
      for (const file of [settings.changes, ...(settings.moreDisks ?? [])]) rmSync(file, { force: true });
    await askLab("engine", "on");
  });
  return guests;
}

export const loginOf = ({ address, key }: Guest) => ({ host: address, user: "admin", privateKey: key });

export const hostOf = (guest: Guest) => new SshHost(guest.settings.name, loginOf(guest), {}, quietOperation());

/** All that a reset has to leave as it found it. */
export const tracesOn = async (guest: Guest) =>
  (
    await guest.ssh(`
    dpkg-query --show --showformat='\${Package}\\n'; ip -brief address | awk '{ print $1, $3 }'; cat /proc/swaps | cut -d' ' -f1
    find /etc/systemd/system /etc/cni /opt /usr/local /mnt 2>/dev/null | sort; findmnt --list --output TARGET | grep -v /run/user | sort
    ls -d /etc/kube* /etc/local[c]* /var/lib/{kube,etcd,localc,cni,contain}* /var/log/{pods,containers} /run/localc* 2>/dev/null
    pgrep -l 'kube|etcd|containerd|pause|node|crio|conmon|keepalived|docker' | cut -d' ' -f2 | grep -v ^kworker | sort
    ! command -v iptables-save || iptables-save | grep '^-A'; true`)
  ).split("\n");

/** Installs from the mirror, as the machine's owner might have. */
export const install = (guest: Guest, packages: string) =>
  guest.ssh(`echo 'deb http://10.0.2.1:8000/debian trixie main' >/etc/apt/sources.list; export DEBIAN_FRONTEND=noninteractive
    apt-get -o Acquire::Languages=none update -qq && apt-get install -qq -y --no-install-recommends ${packages} >/dev/null`);
