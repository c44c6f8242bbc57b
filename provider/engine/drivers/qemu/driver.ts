import { messageOf, PermanentError } from "../../base/errors.js";
import type { Operation } from "../../base/operation.js";
import { waitFor, withDeadline } from "../../base/waiting.js";
import { installNodeFiles } from "../../node/scripts.js";
import { addressesOf } from "../../spec/identity.js";
import { bounded, execute, type Host, writeFiles } from "../../transport/host.js";
import { SshHost } from "../../transport/ssh/ssh-host.js";
import type { Driver, HostOptions, HostRequest, HostState } from "../driver.js";
import type { DriverCluster } from "../factory.js";
import { downloadVmImage } from "./image.js";
import { requireQemu } from "./installation.js";
import { MOUNT_COMMANDS } from "./seed.js";
import { type Vm, Vms } from "./vms.js";

/** It is there once a boot's work is done, and goes with the next boot. */
const BOOTED = "/run/localcluster-booted";
const ANSWER_SECONDS = 60;

/** Hosts as virtual machines, which are then reached as any machine is. QEMU forwards the API's port. */
export class QemuDriver implements Driver {
  readonly #vms: Vms;
  readonly #logins = new Map<string, SshHost>();
  #image?: Promise<string>;

  constructor(
    private readonly cluster: DriverCluster,
    private readonly operation: Operation,
  ) {
    this.#vms = new Vms(cluster.identity, operation.env);
  }

  async #vm(name: string): Promise<Vm | undefined> {
    return (await this.#vms.list()).find((vm) => vm.name === name);
  }

  /** One whose boot was not seen to its end counts as stopped, and is started again. */
  async hosts(): Promise<HostState[]> {
    const states = (await this.#vms.list()).map(async ({ slot, ...vm }): Promise<HostState> => {
      const power = vm.power === "running" && !(await this.#hasBooted(vm.name)) ? "stopped" : vm.power;
      return { ...vm, power, addresses: addressesOf(this.cluster.identity, slot) };
    });
    return Promise.all(states);
  }

  /** Any failure to answer means no. `start` then waits for it, and reports why. */
  #hasBooted(name: string): Promise<boolean> {
    return withDeadline(this.operation.signal, ANSWER_SECONDS, "", async (signal) => {
      return (await this.host(name).run(["test", "-e", BOOTED], { signal })).code === 0;
    }).catch(() => false);
  }

  host(name: string): Host {
    const run: Host["run"] = async (argv, options) => {
      const access = await this.#vms.access(name);
      const key = `${name} ${access.port} ${access.hostKey}`;
      const login =
        this.#logins.get(key) ?? new SshHost(name, access, {}, { ...this.operation, ignoresSshConfig: true });
      this.#logins.set(key, login);
      return login.run(argv, options);
    };
    return bounded({ name, run }, this.cluster.timeoutSeconds);
  }

  #cloudImage(operation: Operation): Promise<string> {
    this.#image ??= requireQemu(operation.env).then(({ architecture }) =>
      downloadVmImage(this.cluster.sources.vmImages, architecture, operation),
    );
    return this.#image;
  }

  async prepare(forHosts: boolean, operation: Operation): Promise<void> {
    if (forHosts) await this.#cloudImage(operation);
  }

  async create(request: HostRequest, operation: Operation): Promise<void> {
    await this.#vms.create(request, await this.#cloudImage(operation), operation);
    await this.start(request.name, operation);
  }

  async start(name: string, operation: Operation): Promise<void> {
    const { timeoutSeconds } = this.cluster;
    const host = this.host(name);
    await this.#vms.start(name, operation);
    await waitFor(`${name} to boot`, { signal: operation.signal, timeoutSeconds }, async (signal) => {
      if ((await this.#vm(name))?.power !== "running") throw new PermanentError(`${name} ended while it booted.`);
      // Until cloud-init has done its work, the login is refused, or the host key is another.
      return execute(host, ["true"], { signal }).then(() => undefined, messageOf);
    }).catch(async (cause: unknown) => {
      operation.signal.throwIfAborted();
      const tail = await this.#vms.consoleTail(name);
      throw new PermanentError(`${messageOf(cause)}\nIts console ends with:\n${tail}`, { cause });
    });
    await withDeadline(operation.signal, timeoutSeconds, `${name} did not finish its boot.`, async (signal) => {
      // One that was only paused is ready as it is.
      if (await this.#hasBooted(name)) return;
      // Its exit code tells of warnings too.
      await host.run(["cloud-init", "status", "--wait"], { signal });
      const { mounts } = (await this.#vm(name)) as Vm;
      if (mounts.length > 0) for (const argv of MOUNT_COMMANDS) await execute(host, argv, { signal });
      await installNodeFiles(host, "machine", signal);
      await writeFiles(host, [{ path: BOOTED, content: "" }], signal);
    });
  }

  async recreate(name: string, hostOptions: HostOptions, operation: Operation): Promise<void> {
    await this.#vms.recreate(name, hostOptions);
    await this.start(name, operation);
  }

  async stop(name: string): Promise<void> {
    if (await this.#vm(name)) await this.#vms.stop(name);
  }

  async pause(name: string): Promise<void> {
    if (await this.#vm(name)) await this.#vms.pause(name);
  }

  async remove(name: string): Promise<void> {
    if (await this.#vm(name)) await this.#vms.remove(name);
  }
}
