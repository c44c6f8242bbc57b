// A cluster as its user sees it: through the kubeconfig of a stack, and the engine.
import { expect } from "chai";
import { findEngine } from "../../provider/engine/drivers/docker/engine.js";
import { LABELS } from "../../provider/engine/drivers/docker/owned.js";
import { KubernetesClient } from "../../provider/engine/kubernetes/client.js";
import { accessOf, readContext } from "../../provider/engine/kubernetes/kubeconfig.js";
import type { Stack } from "../support/stack.js";
import { eventually } from "../support/waiting.js";

const PODS = "/api/v1/namespaces/default/pods";
const signal = () => AbortSignal.timeout(30_000);

export const docker = async () => (await findEngine(process.env)).api;

/** The names of the containers, volumes and networks that the engine has for a cluster. */
export async function onEngine(clusterName: string) {
  const api = await docker();
  const only = { filters: { label: [`${LABELS.cluster}=${clusterName}`] } };
  return {
    containers: (await api.listContainers({ all: true, ...only })).map(({ Names }) => Names[0].slice(1)).sort(),
    volumes: ((await api.listVolumes(only)).Volumes ?? []).map(({ Name }) => Name).sort(),
    networks: (await api.listNetworks(only)).map(({ Name }) => Name),
  };
}
export const isOfNode = (volume: string) => !volume.includes("_shared-");
export const NOTHING = { containers: [], volumes: [], networks: [] };

export const busybox = (script: string) => ({
  name: "main",
  image: "busybox",
  imagePullPolicy: "IfNotPresent",
  command: ["sh", "-c", script],
});

/** A Deployment and a Service called `web`, that answer "hello". Its pod is ready once it reaches itself that way. */
export function webServer(podFields = {}, serviceFields = {}) {
  const [metadata, labels] = [{ name: "web" }, { app: "web" }];
  const container = {
    ...busybox("echo hello >/tmp/index.html; exec httpd -f -h /tmp"),
    startupProbe: {
      exec: { command: ["timeout", "4", "wget", "-qO-", "http://web"] },
      ...{ periodSeconds: 3, timeoutSeconds: 10, failureThreshold: 200 },
    },
  };
  const pod = {
    metadata: { labels },
    spec: { containers: [container], terminationGracePeriodSeconds: 1, ...podFields },
  };
  const service = { selector: labels, ports: [{ port: 80 }], publishNotReadyAddresses: true, ...serviceFields };
  return [
    { apiVersion: "apps/v1", kind: "Deployment", metadata, spec: { selector: { matchLabels: labels }, template: pod } },
    { apiVersion: "v1", kind: "Service", metadata, spec: service },
  ];
}

export class LiveCluster {
  private constructor(
    readonly kubeconfig: string,
    readonly api: KubernetesClient,
  ) {}

  static async of(stack: Stack) {
    return LiveCluster.at((await stack.outputs()).kubeconfig);
  }

  /** `kubeconfig` is its text, or its path. */
  static async at(kubeconfig: string) {
    return new LiveCluster(kubeconfig, new KubernetesClient(await accessOf(readContext(kubeconfig, undefined, "."))));
  }

  async get(path: string) {
    return JSON.parse(await this.api.send("GET", path, { signal: signal() }));
  }

  async post(path: string, body: object) {
    return JSON.parse(await this.api.send("POST", path, { signal: signal(), body }));
  }

  async nodeNames() {
    return (await this.get("/api/v1/nodes")).items.map(({ metadata }) => metadata.name);
  }

  /** What a script prints in a new pod. */
  async inPod(script: string, podFields = {}) {
    const spec = { restartPolicy: "Never", containers: [busybox(script)], ...podFields };
    const path = `${PODS}/${(await this.post(PODS, { metadata: { generateName: "probe-" }, spec })).metadata.name}`;
    let status;
    const hasEnded = async () => {
      ({ status } = await this.get(path));
      return ["Succeeded", "Failed"].includes(status.phase);
    };
    await eventually(true, hasEnded, () => JSON.stringify(status), 300);
    expect(status.phase, JSON.stringify(status)).to.equal("Succeeded");
    return (await this.api.send("GET", `${path}/log`, { signal: signal() })).trim();
  }

  /** The file /word in an image. */
  wordIn(image: string, imagePullPolicy: string, podFields = {}) {
    return this.inPod("", { containers: [{ ...busybox("cat /word"), image, imagePullPolicy }], ...podFields });
  }

  async awaitWaiting(pod: string, reason: RegExp) {
    const state = async () => (await this.get(`${PODS}/${pod}`)).status.containerStatuses[0].state;
    await eventually(true, async () => reason.test(JSON.stringify(await state())), undefined, 300);
  }

  /** What a new pod gets from a URL, once something answers there. */
  fetchInPod(url: string, podFields = {}, flags = "") {
    return this.inPod(`until timeout 5 wget -qO- ${flags} '${url}' 2>/dev/null; do sleep 1; done`, podFields);
  }
}
