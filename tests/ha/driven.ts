// A rig's cluster, driven by the engine as the resources drive it.
import { setTimeout as sleep } from "node:timers/promises";
import type { Operation } from "../../provider/engine/base/operation.js";
import type { Cluster } from "../../provider/engine/cluster/cluster.js";
import { converge } from "../../provider/engine/cluster/converge.js";
import { desiredCluster } from "../../provider/engine/cluster/desired-state.js";
import { problemsOf } from "../../provider/engine/cluster/inspect.js";
import { KubernetesClient } from "../../provider/engine/kubernetes/client.js";
import { clusterSchema } from "../../provider/engine/spec/cluster.js";
import { adminConnection } from "../../provider/engine/spec/identity.js";
import { parse } from "../../provider/engine/spec/validate.js";
import { execute } from "../../provider/engine/transport/host.js";

export interface Rig {
  readonly cluster: Cluster;
  readonly operation: Operation;
  /** Ends every process of a host at once, and keeps its data. */
  kill(name: string): Promise<void>;
  logs?(): string;
  dispose(): Promise<void>;
}

export type RigMaker = (context: Mocha.Context, version?: string, made?: object) => Promise<Rig>;

export const CONFIG_MAPS = "/api/v1/namespaces/default/configmaps";
export const briefly = () => AbortSignal.timeout(5000);

export class Driven {
  rig: Rig;
  cluster: Cluster;
  established = false;
  readonly acknowledged: string[] = [];
  #attempts = 0;

  /** Makes the rig before the suite, and removes it afterwards. */
  constructor(make: (context: Mocha.Context) => Promise<Rig>) {
    const driven = this;
    before(async function () {
      driven.rig = await make(this);
      driven.cluster = driven.rig.cluster;
    });
    afterEach(function () {
      if (this.currentTest.state === "failed") console.log(driven.rig.logs?.() ?? "");
    });
    after(() => this.rig?.dispose());
  }

  full = (name: string) => `${this.cluster.identity.name}-${name}`;

  #desired(args: object) {
    return desiredCluster(parse(clusterSchema, args), this.cluster.identity, this.established, ".");
  }

  async up(args: object, { driver = this.cluster.driver, signal = this.rig.operation.signal } = {}) {
    const [cluster, operation] = [
      { ...this.cluster, driver },
      { ...this.rig.operation, signal },
    ];
    await converge(cluster, this.#desired(args), operation, args);
    this.established = true;
  }

  problems(args: object) {
    return problemsOf(this.cluster, this.#desired(args), "running", this.rig.operation);
  }

  run(name: string, ...argv: string[]) {
    return execute(this.cluster.driver.host(this.full(name)), argv, { signal: AbortSignal.timeout(60_000) });
  }

  /** As the administrator, or with a bearer token. */
  async send(method: string, path: string, body?: object, token?: string, signal = AbortSignal.timeout(30_000)) {
    const { server, ca, ...admin } = adminConnection(this.cluster.identity);
    const api = new KubernetesClient({
      server,
      ca,
      ...(token ? { headers: async () => ({ authorization: `Bearer ${token}` }) } : admin),
    });
    return JSON.parse(await api.send(method, path, { signal, body }).finally(() => api.close()));
  }

  namesAt = async (path: string) => (await this.send("GET", path)).items.map(({ metadata }) => metadata.name);

  write = async () => {
    const name = `write-${this.#attempts++}`;
    await this.send("POST", CONFIG_MAPS, { metadata: { name } }, undefined, briefly());
    this.acknowledged.push(name);
    return true;
  };

  async whileWriting(task: () => Promise<void>) {
    let writing = true;
    const writer = (async () => {
      for (; writing; await sleep(100)) await this.write().catch(() => undefined);
    })();
    try {
      await task();
    } finally {
      writing = false;
      await writer;
    }
  }
}
