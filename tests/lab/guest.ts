// A real Linux kernel as an ordinary process, with a Docker engine in it.
import { type ChildProcess, execFile, execFileSync } from "node:child_process";
import { once } from "node:events";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import Docker from "dockerode";
import { PermanentError } from "../../provider/engine/errors.js";
import { waitFor } from "../../provider/engine/waiting.js";
import { hasEnded, startDaemon, stopDaemon } from "../support/daemon.js";
import { patience } from "../support/patience.js";
import type { Parts } from "./build.js";
import { GUEST, MIRROR, runFile } from "./layout.js";

const MEMORY = "3G";
const SHUTDOWN_MS = 60_000;

export const dockerSocket = runFile("docker.sock");

/** Joins this network namespace to the guest's. */
export function wireNetwork() {
  const input = [
    "link set lo up",
    "link add mirror up type veth peer name guest",
    "link set guest arp off up",
    `address add ${MIRROR}/24 dev mirror`,
  ].join("\n");
  execFileSync("ip", ["-batch", "-"], { input });
}

/** The guest takes one core, and leaves the others to the commands that drive it. */
function lastCore() {
  return `${execFileSync("taskset", ["--cpu-list", "--pid", `${process.pid}`])}`.trim().split(/\D/).at(-1) ?? "0";
}

export class Guest {
  readonly docker = new Docker({ socketPath: dockerSocket });
  #kernel?: ChildProcess;
  #tunnel?: ChildProcess;

  /** The guest writes to `changes`, and never to the disk that was built. */
  constructor(
    private readonly parts: Parts,
    private readonly changes: string,
  ) {}

  #ssh(...args: string[]) {
    const options = ["StrictHostKeyChecking=no", "UserKnownHostsFile=/dev/null", "ConnectTimeout=20", "LogLevel=ERROR"];
    const login = ["-F", "none", "-i", join(this.parts.disk, "key"), "-S", runFile("ssh")];
    return ["ssh", ...login, ...options.flatMap((option) => ["-o", option]), `root@${GUEST}`, ...args];
  }

  /** Runs ssh with these arguments after the guest's address. */
  async ssh(...args: string[]) {
    const [command = "", ...rest] = this.#ssh(...args);
    return (await promisify(execFile)(command, rest)).stdout;
  }

  async boot() {
    const kernel = startDaemon(
      [
        ...["taskset", "--cpu-list", lastCore(), join(this.parts.kernel, "linux")],
        ...[`mem=${MEMORY}`, "ncpus=1", "seccomp=on", `uml_dir=${runFile("")}`, "umid=uml"],
        // Nothing is flushed: what a killed guest wrote is safe in this machine's cache.
        `ubd0=${this.changes},${join(this.parts.disk, "disk.raw")}`,
        ...["root=/dev/ubda", "rootflags=nobarrier,noinit_itable", "rw", "con=null", "con0=null,fd:1"],
        // This kernel panics when a process with such rings forks, as Node.js does.
        "sysctl.kernel.io_uring_disabled=2",
        // The tap transport panics in a kernel built for several processors.
        "vec0:transport=raw,ifname=guest,depth=64,gro=1,mac=02:00:00:00:00:02",
        ...[`ip=${GUEST}::${MIRROR}:255.255.255.0::vec0:none`, "systemd.hostname=guest"],
      ],
      runFile("console.log"),
      { ...process.env, TMPDIR: "/dev/shm" },
    );
    this.#kernel = kernel;
    // Without the tunnel, calls to a dead guest fail at once instead of hanging.
    kernel.once("exit", (_, signal) => {
      if (signal === "SIGABRT") console.error(`The lab's guest has crashed: see ${runFile("console.log")}`);
      this.#tunnel?.kill();
    });
    for (const socket of [dockerSocket, runFile("ssh")]) rmSync(socket, { force: true });
    await waitFor("the guest", patience(180), async () => {
      if (hasEnded(kernel)) throw new PermanentError(`The guest did not boot: see ${runFile("console.log")}`);
      await this.ssh("true");
      return undefined;
    });
    this.#tunnel = startDaemon(this.#ssh("-NM", "-L", `${dockerSocket}:/run/docker.sock`), runFile("ssh.log"));
    await waitFor("the guest's engine", patience(180), () => this.docker.ping().then(() => undefined));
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
