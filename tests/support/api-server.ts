// A real etcd and kube-apiserver as plain processes on loopback. There are no nodes, so no pod ever runs.
import { type ChildProcess, execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { PermanentError } from "../../provider/engine/base/errors.js";
import { waitFor } from "../../provider/engine/base/waiting.js";
import { type Connection, KubernetesClient } from "../../provider/engine/kubernetes/client.js";
import { renderKubeconfig } from "../../provider/engine/node/kubeadm/kubeconfig.js";
import { newAuthority } from "./certificates.js";
import { needProgram } from "./programs.js";

export interface ApiServerOptions {
  /** Also run kube-controller-manager: namespaces then finish deleting, and workloads get Pending pods. */
  readonly controllers?: boolean;
  /** More flags for kube-apiserver. */
  readonly flags?: readonly string[];
  readonly controllerFlags?: readonly string[];
}

export interface ApiServer {
  /** An administrator's kubeconfig, as text. */
  readonly kubeconfig: string;
  readonly kubeconfigPath: string;
  readonly connection: Connection;
  readonly client: KubernetesClient;
  /** Runs the real kubectl, and returns its standard output. Throws when it fails. */
  kubectl(args: readonly string[], stdin?: string): Promise<string>;
  issue(subject: string): Promise<{ cert: string; key: string }>;
  stop(): Promise<void>;
}

export async function freePorts(count: number) {
  const servers = Array.from({ length: count }, () => createServer().listen(0, "127.0.0.1"));
  await Promise.all(servers.map((server) => once(server, "listening")));
  const ports = servers.map((server) => (server.address() as AddressInfo).port);
  await Promise.all(servers.map((server) => once(server.close(), "close")));
  return ports;
}

/** Starts a server from the programs that `locate` finds. */
export async function launchApiServer(
  locate: (program: string) => string,
  { controllers = false, flags = [], controllerFlags = [] }: ApiServerOptions = {},
): Promise<ApiServer> {
  const [etcd, apiServer, kubectl] = [locate("etcd"), locate("kube-apiserver"), locate("kubectl")];
  const controllerManager = controllers ? locate("kube-controller-manager") : undefined;
  const directory = mkdtempSync(join(tmpdir(), "localcluster-api-"));
  const file = (name: string, content: string) => {
    writeFileSync(join(directory, name), content, { mode: 0o600 });
    return join(directory, name);
  };

  const children: ChildProcess[] = [];
  const logOf = (program: string) => join(directory, `${basename(program)}.log`);
  const hasEnded = (child: ChildProcess) => child.exitCode !== null || child.signalCode !== null;
  function start(program: string, args: string[]) {
    const log = openSync(logOf(program), "w");
    children.push(spawn(program, args, { stdio: ["ignore", log, log] }));
    closeSync(log);
  }
  function sweep() {
    for (const child of children) child.kill("SIGKILL");
    rmSync(directory, { recursive: true, force: true, maxRetries: 5 });
  }
  process.on("exit", sweep);

  const { ca, issue } = await newAuthority();
  const [serving, admin] = await Promise.all([issue("CN=kube-apiserver"), issue("O=system:masters, CN=admin")]);
  const [etcdPort, peerPort, port] = await freePorts(3);
  const connection = { server: `https://127.0.0.1:${port}`, ca, ...admin };
  const kubeconfig = renderKubeconfig("test", connection.server, ca, admin);
  const [kubeconfigPath, caPath] = [file("kubeconfig", kubeconfig), file("ca.crt", ca)];
  const keyPath = file("server.key", serving.key);
  const client = new KubernetesClient(connection);

  async function stop() {
    client.close();
    const ended = children.filter((child) => !hasEnded(child)).map((child) => once(child, "exit"));
    process.off("exit", sweep);
    sweep();
    await Promise.all(ended);
  }

  const awaitPath = (path: string) =>
    waitFor(path, { signal: new AbortController().signal, timeoutSeconds: 110 }, async (signal) => {
      const dead = children.find(hasEnded)?.spawnfile;
      if (dead) throw new PermanentError(`${dead} ended:\n${readFileSync(logOf(dead), "utf8").slice(-2000)}`);
      await client.send("GET", path, { signal });
      return undefined;
    });

  try {
    start(etcd, [
      `--data-dir=${join(directory, "etcd")}`,
      `--listen-client-urls=http://127.0.0.1:${etcdPort}`,
      `--advertise-client-urls=http://127.0.0.1:${etcdPort}`,
      `--listen-peer-urls=http://127.0.0.1:${peerPort}`,
      "--unsafe-no-fsync",
    ]);
    start(apiServer, [
      `--etcd-servers=http://127.0.0.1:${etcdPort}`,
      "--bind-address=127.0.0.1",
      "--advertise-address=127.0.0.1",
      "--endpoint-reconciler-type=none",
      `--secure-port=${port}`,
      `--tls-cert-file=${file("server.crt", serving.cert)}`,
      `--tls-private-key-file=${keyPath}`,
      `--client-ca-file=${caPath}`,
      "--authorization-mode=RBAC",
      "--allow-privileged=true",
      "--service-cluster-ip-range=10.96.0.0/16",
      "--service-account-issuer=https://kubernetes.default.svc",
      `--service-account-key-file=${keyPath}`,
      `--service-account-signing-key-file=${keyPath}`,
      // Calls to webhooks and aggregated APIs then look for endpoints, and never dial a Service's address.
      "--enable-aggregator-routing=true",
      ...flags,
    ]);
    await awaitPath("/readyz");
    await awaitPath("/api/v1/namespaces/default");
    if (controllerManager) {
      start(controllerManager, [
        `--kubeconfig=${kubeconfigPath}`,
        "--secure-port=0",
        "--leader-elect=false",
        "--kube-api-qps=200",
        `--root-ca-file=${caPath}`,
        `--service-account-private-key-file=${keyPath}`,
        `--flex-volume-plugin-dir=${join(directory, "flex")}`,
        ...controllerFlags,
      ]);
      await awaitPath("/api/v1/namespaces/default/serviceaccounts/default");
    }
  } catch (error) {
    await stop();
    throw error;
  }

  return {
    kubeconfig,
    kubeconfigPath,
    connection,
    client,
    issue,
    stop,
    kubectl: (args, stdin) =>
      new Promise((resolve, reject) => {
        const argv = [`--kubeconfig=${kubeconfigPath}`, `--cache-dir=${join(directory, "cache")}`, ...args];
        const child = execFile(kubectl, argv, { maxBuffer: 2 ** 28 }, (error, stdout) =>
          error ? reject(error) : resolve(stdout),
        );
        child.stdin?.end(stdin);
      }),
  };
}

/** A server of the caller's own, to `stop`. The test or suite is skipped without the programs. */
export function startApiServer(context: Mocha.Context, options: ApiServerOptions = {}) {
  return launchApiServer((program) => needProgram(context, program), options);
}

let shared: Promise<ApiServer> | undefined;

/** One server, with controllers, for all the suites of a run. It ends with the process: do not stop it. */
export function sharedApiServer(context: Mocha.Context) {
  for (const program of ["etcd", "kube-apiserver", "kube-controller-manager", "kubectl"]) needProgram(context, program);
  shared ??= startApiServer(context, { controllers: true });
  return shared;
}
