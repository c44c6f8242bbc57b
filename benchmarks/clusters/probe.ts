import { randomBytes } from "node:crypto";
import { busybox } from "../../tests/e2e/live-cluster.js";
import { outputOf } from "./commands.js";

/**
 * Returns once a new pod has fetched a page from a new Service by its name, with the way to remove them.
 * `node` is where the client has to run.
 */
export async function probe(kubeconfig: string, node?: string): Promise<() => Promise<unknown>> {
  const kubectl = (args: string[], stdin?: string) =>
    outputOf(["kubectl", `--kubeconfig=${kubeconfig}`, ...args], stdin);
  const name = `probe-${randomBytes(3).toString("hex")}`;
  const pod = (role: string, script: string, fields = {}): object => ({
    ...{ apiVersion: "v1", kind: "Pod", metadata: { name: `${name}-${role}`, labels: { [name]: role } } },
    spec: { restartPolicy: "Never", terminationGracePeriodSeconds: 1, containers: [busybox(script)], ...fields },
  });
  const fetching = `until timeout 2 wget -qO- http://${name}.default.svc.cluster.local; do sleep 0.5; done`;
  const items = [
    pod("server", "echo hello >/tmp/index.html; exec httpd -f -h /tmp"),
    {
      apiVersion: "v1",
      kind: "Service",
      metadata: { name },
      spec: { selector: { [name]: "server" }, ports: [{ port: 80 }] },
    },
    pod("client", fetching, node && { nodeSelector: { "kubernetes.io/hostname": node } }),
  ];
  const list = JSON.stringify({ apiVersion: "v1", kind: "List", items });
  await kubectl(["wait", "--for=create", "serviceaccount/default", "--timeout=600s"]);
  await kubectl(["create", "--validate=false", "--filename=-"], list);
  await kubectl(["wait", "--for=jsonpath={.status.phase}=Succeeded", `pod/${name}-client`, "--timeout=600s"]);
  return () => kubectl(["delete", "--filename=-"], list);
}

/** Throws if the controller manager or the scheduler that has served the probe was started after `time`. */
export async function expectControllersSince(kubeconfig: string, time: number): Promise<void> {
  const pods = ["--namespace=kube-system", "pods", "--selector=component in (kube-controller-manager,kube-scheduler)"];
  const kubectl = (verb: string, ...flags: string[]) =>
    outputOf(["kubectl", `--kubeconfig=${kubeconfig}`, verb, ...pods, ...flags]);
  const startedAt = "{.status.containerStatuses[0].state.running.startedAt}";
  await kubectl("wait", "--for=condition=Ready", "--timeout=600s");
  const starts = (await kubectl("get", `--output=jsonpath={range .items[*]}${startedAt} {end}`)).trim().split(" ");
  if (starts.length < 2 || !starts.every((start) => Date.parse(start) <= time)) {
    throw new Error(
      `The command returned at ${new Date(time).toISOString()}, before the controllers' start: ${starts}.`,
    );
  }
}
