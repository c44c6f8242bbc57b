import type Docker from "dockerode";
import { repairCommand } from "../../base/advice.js";
import { PermanentError } from "../../base/errors.js";
import { withLock } from "../../base/lock.js";
import type { Operation } from "../../base/operation.js";
import { waitFor } from "../../base/waiting.js";
import { program } from "../../node/paths.js";
import { isBundleWithoutContainerd } from "../../node/runtimes/containerd.js";
import { UNIT } from "../../node/runtimes/runtime.js";
import { addressesOf } from "../../spec/identity.js";
import type { Mount } from "../../spec/mounts.js";
import type { Role } from "../../spec/node.js";
import type { Limits } from "../../spec/node-values.js";
import { ContainerShells } from "../../transport/container-shells.js";
import { bounded, type Host } from "../../transport/host.js";
import type { ApiEndpoint, Driver, HostOptions, HostRequest, HostState, Sidecars } from "../driver.js";
import type { DriverCluster } from "../factory.js";
import { type Engine, inspectImage, tolerating } from "./engine.js";
import { joinedNetworkOf, joinNetwork, rejoinNetwork } from "./joined-network.js";
import { configureLoadBalancer, loadBalancerName, observeLoadBalancer } from "./load-balancer.js";
import { createNetwork } from "./network.js";
import { bindMount, explainingHostOptions, limitsOf, nodeContainer, resourcesFor } from "./node-container.js";
import { buildBaseImage, buildImages, type ImageSpec, imagesFor } from "./node-image.js";
import { createNodeVolume, hasPackagedContainerd, removeHost, sharedVolume } from "./node-volumes.js";
import { LABELS, Owned, powerOf } from "./owned.js";
import { explainingPorts } from "./port-holders.js";
import { observeSidecars, runSidecar } from "./sidecar-container.js";

const STOP_SECONDS = 20;
/**
 * A process in a node's root cgroup keeps systemd from enabling the controllers that the kubelet needs.
 * If this cgroup is not there yet, systemd has still to make it, and then moves us itself.
 */
const LEAVE_ROOT_CGROUP = "{ echo $$ >/sys/fs/cgroup/init.scope/cgroup.procs; } 2>/dev/null";
/** For the host of another resource, which sets its options when it next runs. */
const NO_OPTIONS: HostOptions = { limits: {}, mounts: [] };

/** Hosts as containers. A host is its volume: the container can be made again at any time. */
export class DockerDriver implements Driver {
  readonly endpoint: ApiEndpoint;
  readonly sidecars: Sidecars;
  readonly #owned: Owned;
  readonly #release: ImageSpec;
  readonly #shells = new Map<string, ContainerShells>();

  constructor(
    private readonly engine: Engine,
    private readonly cluster: DriverCluster,
  ) {
    this.#owned = new Owned(engine, cluster.identity.clusterId);
    this.#release = { ...cluster, architecture: engine.architecture };
    const [owned, { identity }, { base }] = [this.#owned, cluster, imagesFor(this.#release)];
    const loadBalancer = this.host(loadBalancerName(identity));
    this.endpoint = {
      name: loadBalancer.name,
      observe: (signal) => observeLoadBalancer(owned, loadBalancer, signal),
      configure: (backends, { signal }) => configureLoadBalancer(owned, loadBalancer, identity, backends, base, signal),
    };
    this.sidecars = {
      list: () => observeSidecars(owned),
      run: (request) => runSidecar(owned, identity, base, request),
    };
  }

  async hosts(): Promise<HostState[]> {
    const [volumes, containers, network] = await Promise.all([
      this.#owned.nodeVolumes(),
      this.#owned.containers(),
      this.#owned.network(),
    ]);
    const states = volumes.map(async ({ Labels }): Promise<HostState> => {
      const name = Labels[LABELS.host] ?? "";
      const container = containers.find((each) => each.Labels[LABELS.host] === name);
      const details = container && (await tolerating([404], this.engine.api.getContainer(container.Id).inspect()));
      return {
        name,
        role: Labels[LABELS.role] as Role,
        owner: Labels[LABELS.owner] ?? "",
        addresses: addressesOf(this.cluster.identity, Number(Labels[LABELS.slot])),
        power: isOrphaned(container, network) ? "missing" : powerOf(container),
        limits: limitsOf(details?.HostConfig ?? {}),
        mounts: JSON.parse(container?.Labels[LABELS.mounts] ?? "[]") as Mount[],
        gpus: container?.Labels[LABELS.gpus]?.split(",").filter(Boolean),
        image: container?.Labels[LABELS.image] || undefined,
        hasPackagedContainerd: hasPackagedContainerd(Labels),
        network: details && joinedNetworkOf(details, this.cluster.identity),
      };
    });
    return (await Promise.all(states)).sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));
  }

  host(name: string): Host {
    const shells = this.#shells.get(name) ?? new ContainerShells(this.engine, name, LEAVE_ROOT_CGROUP);
    this.#shells.set(name, shells);
    return bounded(shells, this.cluster.timeoutSeconds);
  }

  prepare(forHosts: boolean, operation: Operation): Promise<void> {
    return this.#preparing(operation, async (locked) => {
      if (!(await this.#owned.network())) await createNetwork(this.engine, this.cluster.identity);
      await (forHosts ? buildImages : buildBaseImage)(this.#owned, await this.#imageOfNewNodes(locked), locked);
    });
  }

  async create(request: HostRequest, operation: Operation): Promise<void> {
    resourcesFor(this.engine, request.name, request.limits);
    const [{ identity }, image] = [this.cluster, await this.#imageOfNewNodes(operation)];
    await withLock(`${identity.clusterId}-addresses`, operation, () =>
      createNodeVolume(this.#owned, identity, request, image),
    );
    await this.start(request.name, operation, request);
  }

  async start(name: string, operation: Operation, hostOptions: HostOptions = NO_OPTIONS): Promise<void> {
    const { signal } = operation;
    const found = await this.#owned.container(name);
    const usable = found && !isOrphaned(found, await this.#owned.network());
    const container = usable
      ? this.engine.api.getContainer(found.Id)
      : await this.#createContainer(name, hostOptions, operation);
    await explainingHostOptions(this.resume(name));
    if (!usable) await this.setLimits(name, hostOptions.limits);

    let exit: string | undefined;
    await waitFor(`${name} to boot`, { signal, timeoutSeconds: this.cluster.timeoutSeconds }, async (limited) => {
      const { State } = await container.inspect();
      if (!State.Running || State.Restarting) {
        const log = await container.logs({ stdout: true, stderr: true, tail: 10 });
        exit = `The container ${name} exited with code ${State.ExitCode} while it booted.\n${log}`.trim();
        return undefined;
      }
      const { code, stdout } = await this.host(name).run([program("await-boot"), UNIT], { signal: limited });
      return code === 0 ? undefined : `${UNIT} is ${stdout.trim() || "not started"}`;
    });
    if (exit) throw new Error(exit);
  }

  async recreate(name: string, hostOptions: HostOptions, operation: Operation): Promise<void> {
    // The engine checks the mounts on a container that never runs, while the node still does.
    const { Image } = await this.#containerOptions(name, hostOptions, operation);
    const Labels = { [LABELS.role]: "trial", [LABELS.host]: `${name}/trial` };
    const HostConfig = { Mounts: hostOptions.mounts.map(bindMount) };
    await explainingHostOptions(this.#owned.createContainer({ Image, Labels, HostConfig }));
    await this.#owned.removeContainers(Labels);
    await this.stop(name);
    await this.#owned.removeContainers({ [LABELS.host]: name });
    await this.start(name, operation, hostOptions);
  }

  async setLimits(name: string, limits: Limits): Promise<void> {
    const container = this.engine.api.getContainer(name);
    const current = limitsOf((await container.inspect()).HostConfig);
    const { NanoCpus, Memory, MemorySwap } = resourcesFor(this.engine, name, limits);
    const cpu = (limits.cpus ?? current.cpus) ? { NanoCpus } : {};
    const memory = (limits.memory ?? current.memory) ? { Memory, MemorySwap } : {};
    if ("NanoCpus" in cpu || "Memory" in memory) await container.update({ ...cpu, ...memory });
  }

  joinNetwork(name: string, network: string | undefined): Promise<void> {
    return joinNetwork(this.engine, this.cluster.identity, name, network);
  }

  async resume(name: string): Promise<void> {
    const found = await this.#owned.container(name);
    if (!found) throw new PermanentError(`${name} has lost its container. Run ${repairCommand()}.`);
    const container = this.engine.api.getContainer(found.Id);
    if (powerOf(found) === "stopped" && Object.keys(found.NetworkSettings.Networks ?? {}).length > 1)
      await rejoinNetwork(this.engine, this.cluster.identity, found.Id);
    await (powerOf(found) === "paused"
      ? container.unpause()
      : explainingPorts(name, tolerating([304], container.start())));
  }

  async stop(name: string): Promise<void> {
    this.#shells.get(name)?.close();
    const found = await this.#owned.container(name);
    if (!found) return;
    const container = this.engine.api.getContainer(found.Id);
    if (powerOf(found) === "paused") await container.unpause();
    await tolerating([304], container.stop({ t: STOP_SECONDS }));
  }

  async pause(name: string): Promise<void> {
    this.#shells.get(name)?.close();
    const found = await this.#owned.container(name);
    if (found && powerOf(found) === "running") await this.engine.api.getContainer(found.Id).pause();
  }

  remove(name: string): Promise<void> {
    this.#shells.get(name)?.close();
    return removeHost(this.#owned, name);
  }

  async #imageOfNewNodes(operation: Operation): Promise<ImageSpec> {
    return { ...this.#release, hasPackagedContainerd: await isBundleWithoutContainerd(this.#release, operation) };
  }

  #preparing(operation: Operation, task: (locked: Operation) => Promise<void>): Promise<void> {
    return withLock(`${this.cluster.identity.clusterId}-preparation`, operation, task);
  }

  /** A node keeps the image of the version that it was made with. What upgrades have brought is on its volume. */
  async #containerOptions(
    name: string,
    hostOptions: HostOptions,
    operation: Operation,
  ): Promise<Docker.ContainerCreateOptions> {
    const [[volume], shared] = await Promise.all([
      this.#owned.volumes({ [LABELS.host]: name }),
      sharedVolume(this.#owned),
    ]);
    if (!volume) throw new Error(`The volume of ${name} is gone.`);
    const { nodeImage, version: desired } = this.cluster;
    const version = nodeImage ? desired : (volume.Labels[LABELS.version] ?? desired);
    const release = { ...this.#release, version, hasPackagedContainerd: hasPackagedContainerd(volume.Labels) };
    const image = imagesFor(release).node;
    if (!(await inspectImage(this.engine, image)))
      await this.#preparing(operation, (locked) => buildImages(this.#owned, release, locked));
    return nodeContainer(this.cluster.identity, image, { volume, shared }, hostOptions, nodeImage);
  }

  async #createContainer(name: string, hostOptions: HostOptions, operation: Operation): Promise<Docker.Container> {
    const options = await this.#containerOptions(name, hostOptions, operation);
    await this.#owned.removeContainers({ [LABELS.host]: name });
    return explainingHostOptions(this.#owned.createContainer(options));
  }
}

/** `docker network prune` takes the network of a stopped cluster, and its containers then never start. */
function isOrphaned(
  container: Docker.ContainerInfo | undefined,
  network: Docker.NetworkInspectInfo | undefined,
): boolean {
  const attached = Object.values(container?.NetworkSettings.Networks ?? {}).map(({ NetworkID }) => NetworkID);
  return powerOf(container) === "stopped" && !attached.includes(network?.Id ?? "none");
}
