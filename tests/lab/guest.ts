// A real Linux kernel as an ordinary process.
import { type ChildProcess, execFile, execFileSync, spawnSync } from "node:child_process";
import { once } from "node:events";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import Docker from "dockerode";
import { PermanentError } from "../../provider/engine/base/errors.js";
import { waitFor } from "../../provider/engine/base/waiting.js";
import { hasEnded, startDaemon, stopDaemon } from "../support/daemon.js";
import { waitOptions } from "../support/waiting.js";
import { FAR_ROUTER, MIRROR, runFile } from "./layout.js";

const SHUTDOWN_MS = 60_000;

export const dockerSocket = runFile("docker.sock");

const ip = (...commands: string[]) => execFileSync("ip", ["-batch", "-"], { input: commands.join("\n") });
const bridgeOf = (router: string) => (router === MIRROR ? "near" : "far");

/** Gives this network namespace the two links that guests join. */
export function wireNetwork() {
  // A bridge with no address of its own takes a port's, and loses it when that guest goes.
  const link = (router: string, index: number) => [
    `link add ${bridgeOf(router)} address 02:00:00:00:01:0${index} up type bridge`,
    `address add ${router}/24 dev ${bridgeOf(router)}`,
  ];
  ip("link set lo up", ...[MIRROR, FAR_ROUTER].flatMap(link));
  execFileSync("sysctl", ["--quiet", "net.ipv4.ip_forward=1"]);
}

/** A guest takes one core, counted from the last, and leaves the others to the commands that drive it. */
function core(fromLast: number) {
  const last = `${execFileSync("taskset", ["--cpu-list", "--pid", `${process.pid}`])}`.trim().split(/\D/).at(-1);
  return `${Math.max(0, Number(last) - fromLast)}`;
}

export interface GuestSettings {
  readonly name: string;
  readonly address: string;
  /** The folders of two of the lab's parts. */
  readonly kernel: string;
  readonly disk: string;
  /** The guest writes to this file, and never to the disk that was built. */
  readonly changes: string;
  readonly memory: string;
  readonly isSecond?: boolean;
  /** Files that it sees as /dev/ubdb and so on. */
  readonly moreDisks?: readonly string[];
}

export class Guest {
  #kernel?: ChildProcess;
  #tunnel?: ChildProcess;

  constructor(readonly settings: GuestSettings) {}

  get address() {
    return this.settings.address;
  }

  /** The private key of root and of admin. */
  get key() {
    return join(this.settings.disk, "key");
  }

  #file(ending: string) {
    return runFile(`${this.settings.name}-${ending}`);
  }

  #ssh(...args: string[]) {
    const options = [
      "StrictHostKeyChecking=no",
      "UserKnownHostsFile=/dev/null",
      "ConnectTimeout=20",
      "LogLevel=ERROR",
      "ServerAliveInterval=60",
    ];
    const login = ["-F", "none", "-i", this.key, "-S", this.#file("ssh")];
    return ["ssh", ...login, ...options.flatMap((option) => ["-o", option]), `root@${this.address}`, ...args];
  }

  /** Runs ssh with these arguments after the guest's address. */
  async ssh(...args: string[]) {
    const [command = "", ...rest] = this.#ssh(...args);
    return (await promisify(execFile)(command, rest)).stdout;
  }

  async boot() {
    const { name, address, disk, changes, memory, isSecond, moreDisks = [] } = this.settings;
    const [router, number] = [address.replace(/\d+$/, "1"), address.replace(/.*\./, "").padStart(2, "0")];
    const [link, log] = [`guest${number}`, this.#file("console.log")];
    spawnSync("ip", ["link", "delete", link]);
    ip(
      `link add port${number} up master ${bridgeOf(router)} type veth peer name ${link}`,
      `link set ${link} arp off up`,
    );
    // This side must not take the guest's packets for its own, or pass them on a second time.
    execFileSync("sysctl", [
      "--quiet",
      "--ignore",
      `net.ipv4.conf.${link}.forwarding=0`,
      `net.ipv6.conf.${link}.disable_ipv6=1`,
    ]);
    const kernel = startDaemon(
      [
        ...["taskset", "--cpu-list", core(isSecond ? 1 : 0), join(this.settings.kernel, "linux")],
        ...[`mem=${memory}`, "ncpus=1", "seccomp=on", `uml_dir=${runFile("")}`, `umid=${name}`],
        // Nothing is flushed: what a killed guest wrote is safe in this machine's cache.
        `ubd0=${changes},${join(disk, "disk.raw")}`,
        ...moreDisks.map((file, index) => `ubd${index + 1}=${file}`),
        ...["root=/dev/ubda", "rootflags=nobarrier,noinit_itable", "rw", "con=null", "con0=null,fd:1"],
        // This kernel panics when a process with such rings forks, as Node.js does.
        "sysctl.kernel.io_uring_disabled=2",
        // The tap transport panics in a kernel built for several processors.
        `vec0:transport=raw,ifname=${link},depth=64,gro=1,mac=02:00:00:00:00:${number}`,
        ...[`ip=${address}::${router}:255.255.255.0::vec0:none`, `systemd.hostname=${name}`],
      ],
      log,
      { ...process.env, TMPDIR: "/dev/shm" },
      // On SIGTERM it tidies up in the midst of whatever it was doing, and hangs if that held a lock.
      "SIGKILL",
    );
    this.#kernel = kernel;
    // Without the tunnel, calls to a dead guest fail at once instead of hanging.
    kernel.once("exit", () => this.#tunnel?.kill());
    rmSync(this.#file("ssh"), { force: true });
    await waitFor("the guest", waitOptions(180), async () => {
      if (hasEnded(kernel)) throw new PermanentError(`The guest did not boot: see ${log}`);
      // sudo looks the name up for every command.
      await this.ssh(`grep -qw ${name} /etc/hosts || echo 127.0.1.1 ${name} >>/etc/hosts`);
      return undefined;
    });
  }

  /** Leads `socket` on this side to an engine's socket in the guest. */
  async reachEngine(socket: string, inGuest: string) {
    await stopDaemon(this.#tunnel);
    for (const file of [socket, this.#file("ssh")]) rmSync(file, { force: true });
    this.#tunnel = startDaemon(this.#ssh("-NM", "-L", `${socket}:${inGuest}`), this.#file("ssh.log"));
    const docker = new Docker({ socketPath: socket });
    await waitFor("the guest's engine", waitOptions(180), () => docker.ping().then(() => undefined));
    return docker;
  }

  async cutPower() {
    await stopDaemon(this.#kernel);
    await stopDaemon(this.#tunnel);
  }

  async shutDown() {
    if (this.#kernel && !hasEnded(this.#kernel)) {
      const ended = once(this.#kernel, "exit");
      await this.ssh("systemctl", "poweroff").catch(() => undefined);
      await Promise.race([ended, sleep(SHUTDOWN_MS, undefined, { ref: false })]);
    }
    await this.cutPower();
  }
}
