// Hosts as sets of namespaces, on a bridge that has a namespace too. The machine's own network is not touched.
import { type ChildProcess, execFileSync } from "node:child_process";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { waitFor } from "../../../provider/engine/base/waiting.js";
import { haproxyConfiguration } from "../../../provider/engine/drivers/docker/load-balancer.js";
import type { Backend, Driver, HostRequest, HostState } from "../../../provider/engine/drivers/driver.js";
import { imageFiles } from "../../../provider/engine/node/node-files.js";
import {
  API_PORT,
  addressesOf,
  FIRST_NODE_SLOT,
  type Identity,
  internalEndpoint,
} from "../../../provider/engine/spec/identity.js";
import { execute, writeFiles } from "../../../provider/engine/transport/host.js";
import { typeScript } from "../../../scripts/run.js";
import { hasEnded, startDaemon, stopDaemon } from "../../support/daemon.js";
import { waitOptions } from "../../support/waiting.js";
import { entering, isolatedHost, killIsolated, startIsolated } from "./namespaces.js";

export const rigFile = (name: string) => fileURLToPath(new URL(name, import.meta.url));

const runs = (child?: ChildProcess) => child !== undefined && !hasEnded(child);

function ip(holder: ChildProcess, ...commands: string[]) {
  const [command, ...args] = [...entering(holder, ["net"]), "ip", "-batch", "-"];
  execFileSync(command, args, { input: commands.join("\n") });
}

/** It has what control planes need: no mounts, sidecars or images. */
export class ProcessDriver implements Driver {
  readonly endpoint = {
    observe: async () =>
      runs(this.#haproxy) ? { power: "running" as const, backends: this.#backends } : { power: "missing" as const },
    configure: (backends: readonly Backend[]) => this.#configureHaproxy(backends),
  };
  readonly #hosts = new Map<string, HostRequest & { slot: number; holder?: ChildProcess }>();
  #bridge?: ChildProcess;
  #haproxy?: ChildProcess;
  #backends: readonly Backend[] = [];
  #links = 0;
  readonly #others: ChildProcess[] = [];

  constructor(
    private readonly identity: Identity,
    private readonly directory: string,
    private readonly env: NodeJS.ProcessEnv,
  ) {}

  /** Where the load balancer is published. */
  get socket() {
    return join(this.directory, "api.sock");
  }

  #log(name: string) {
    return join(this.directory, `${name}.log`);
  }

  async hosts(): Promise<HostState[]> {
    return [...this.#hosts.values()]
      .sort((a, b) => a.name.localeCompare(b.name))
      .map(({ slot, holder, ...request }) => ({
        ...request,
        addresses: addressesOf(this.identity, slot),
        power: runs(holder) ? "running" : "stopped",
      }));
  }

  host(name: string) {
    return isolatedHost(name, () => this.#hosts.get(name)?.holder, this.env);
  }

  async prepare() {
    if (this.#bridge) return;
    this.#bridge = await startIsolated(["sleep", "infinity"], this.#log("bridge"), this.env);
    const address = `address add ${internalEndpoint(this.identity).host}/24 dev bridge`;
    // A bridge with no address of its own takes a port's, and loses it when that host goes.
    ip(this.#bridge, "link set lo up", "link add name bridge address 02:00:00:00:00:02 up type bridge", address);
  }

  async create(request: HostRequest) {
    let slot = FIRST_NODE_SLOT;
    while ([...this.#hosts.values()].some((host) => host.slot === slot)) slot++;
    if (!this.#hosts.has(request.name)) this.#hosts.set(request.name, { ...request, slot });
    await this.start(request.name);
  }

  async start(name: string) {
    const host = this.#hosts.get(name);
    if (runs(host.holder)) return;
    const disk = join(this.directory, name);
    mkdirSync(disk, { recursive: true });
    const boot = [rigFile("boot"), disk, name, ...typeScript(rigFile("kubelet.ts"))];
    host.holder = await startIsolated(boot, this.#log(name), this.env);
    const peer = `peer name eth0 address 02:00:00:00:00:${host.slot} netns ${host.holder.pid}`;
    ip(this.#bridge, `link add name port${this.#links++} up master bridge type veth ${peer}`);
    const [[address], router] = [addressesOf(this.identity, host.slot), internalEndpoint(this.identity).host];
    ip(
      host.holder,
      "link set lo up",
      "link set eth0 up",
      `address add ${address}/24 dev eth0`,
      `route add default via ${router}`,
    );

    // The stand-in answers only after `boot` has mounted the disk, so no file can reach this machine's own folders.
    await waitFor(`${name} to boot`, waitOptions(), async (signal) => {
      await execute(this.host(name), ["curl", "--silent", "--noproxy", "*", "http://127.0.0.1:10248"], { signal });
      return undefined;
    });
    const scripts = imageFiles().filter(({ path }) => !path.endsWith(".service"));
    await writeFiles(this.host(name), scripts, waitOptions().signal);
  }

  /** Runs a server that every host reaches at the load balancer's address. */
  async runBeside(name: string, argv: string[]) {
    await this.prepare();
    this.#others.push(startDaemon([...entering(this.#bridge, ["net"]), ...argv], this.#log(name), this.env));
  }

  async #configureHaproxy(backends: readonly Backend[]) {
    const file = join(this.directory, "haproxy.cfg");
    const published = `listen published\n  bind ${this.socket}\n  server api 127.0.0.1:${API_PORT}\n`;
    writeFileSync(file, haproxyConfiguration(backends, false) + published);
    this.#backends = backends;
    const [enter, ...flags] = entering(this.#bridge, ["net"]);
    const argv = [enter, ...flags, "haproxy", "-db", "-f", file];
    // Behind its wrapper, HAProxy cannot load itself again. A new one takes over, and the old one finishes its work.
    const takeover = runs(this.#haproxy) ? ["-sf", `${this.#haproxy.pid}`] : [];
    this.#haproxy = startDaemon([...argv, ...takeover], this.#log("haproxy"), this.env);
    await waitFor("HAProxy", waitOptions(), async () => {
      const listeners = `${execFileSync(enter, [...flags, "ss", "--listening", "--tcp", "--processes", `sport = ${API_PORT}`])}`;
      const pids = listeners.match(/pid=\d+/g) ?? [];
      return `${pids}` === `pid=${this.#haproxy.pid}` ? undefined : "it has not taken the port";
    });
  }

  /** As abrupt as a power cut. */
  stop(name: string) {
    return killIsolated(this.#hosts.get(name)?.holder);
  }

  async remove(name: string) {
    await this.stop(name);
    this.#hosts.delete(name);
    rmSync(join(this.directory, name), { recursive: true, force: true, maxRetries: 10 });
  }

  async removeAll() {
    await Promise.all([...this.#hosts.keys()].map((name) => this.remove(name)));
    await Promise.all([this.#haproxy, ...this.#others].map((child) => stopDaemon(child)));
    await killIsolated(this.#bridge);
  }
}
