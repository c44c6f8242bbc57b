// One mark goes into every input that can hold a secret, and is then looked for wherever others could read it.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { expect } from "chai";
import { globSync } from "tinyglobby";
import { LABELS } from "../../provider/engine/drivers/docker/owned.js";
import { writeSampleChart } from "../support/charts.js";
import { localcluster } from "../support/command-line.js";
import { companyAuthority } from "../support/openssl.js";
import { freePorts } from "../support/ports.js";
import { Stack } from "../support/stack.js";
import { docker, LiveCluster } from "./live-cluster.js";

const NAME = "e2e-secrets";
const MARK = "marked-4711-secret";
const LARGE = { maxBuffer: 2 ** 28, encoding: "utf8" } as const;

/** `closed` is a port on which nothing listens. What needs a server there fails, and so has an error to search. */
const program = (closed: number) => `
  import { readFileSync } from "node:fs";
  const { mark, chain } = JSON.parse(readFileSync("given.json", "utf8"));
  const server = "https://127.0.0.1:${closed}";
  const kubeconfig = JSON.stringify({
    kind: "Config", "current-context": "a", contexts: [{ name: "a", context: { cluster: "a", user: "a" } }],
    clusters: [{ name: "a", cluster: { server } }], users: [{ name: "a", user: { token: mark } }],
  });
  const proxy = "http://me:" + mark + "@127.0.0.1:${closed}";
  const cluster = new LocalCluster("working", {
    name: "${NAME}",
    proxy: { http: proxy, https: proxy, noProxy: "*" },
    registries: { auth: { "registry.example.com": { username: "me", password: mark } } },
    security: {
      certificateAuthority: chain,
      staticTokens: [{ token: mark, user: "me" }],
      authenticationWebhook: { kubeconfig },
      authorizationWebhook: process.env.AUTHORIZE ? { kubeconfig } : undefined,
      imagePolicyWebhook: { kubeconfig, defaultAllow: true },
      auditLog: true,
    },
  });
  new ClusterNode("worker", { cluster });
  const secret = (name) => ({ apiVersion: "v1", kind: "Secret", metadata: { name }, stringData: { mark } });
  new Addon("objects", { cluster, objs: [secret("a")] });
  new Addon("yaml", { cluster, yaml: pulumi.secret(JSON.stringify(secret("b"))) });
  new Addon("chart", { cluster, chart: "./sample", values: { token: pulumi.secret(mark) } });
  const admin = cluster.kubeconfig;
  export { admin as kubeconfig };

  const ssh = { host: "127.0.0.1", port: ${closed}, user: "me", password: mark };
  const failing = {
    ssh: () => new LocalCluster("ssh", { controlPlanes: [{ ssh: { ...ssh, privateKey: chain.key, privateKeyPassword: mark, proxy: ssh } }] }),
    proxy: () => new LocalCluster("proxy", { proxy, kubernetesVersion: "stable", sources: { releases: "http://releases.invalid" } }),
    etcd: () => new LocalCluster("etcd", { etcd: { external: { endpoints: [server], ca: chain.cert, cert: chain.cert, key: mark } } }),
    kubeconfig: () => new Addon("kubeconfig", { kubeconfig, objs: [secret("c")], timeoutSeconds: 5 }),
    repository: () => new Addon("repository", { cluster, chart: "a", repositoryOpts: { repo: server, username: "me", password: mark } }),
    refused: () => new Addon("refused", { cluster, objs: [{ ...secret("d"), kind: "ConfigMap", stringData: undefined, data: pulumi.secret({ ["not a key " + mark]: "" }) }] }),
  };
  failing[process.env.FAILING]?.();
`;

/** Stands before the engine, which announces no command that goes to an open shell. Their input is left out. */
async function watchShells(socketPath: string, onCommand: (text: string) => void) {
  const { modem } = await docker();
  const target = modem.socketPath ? { path: modem.socketPath } : { host: modem.host, port: modem.port };
  const server = createServer({ allowHalfOpen: true }, (client) => {
    pipeline(client, connect({ ...target, allowHalfOpen: true }), client, () => undefined);
    client.on("data", (chunk) => chunk.includes("(exec '") && onCommand(`${chunk}`.replace(/^[\w+/=]+$/gm, "")));
  });
  await once(server.listen(socketPath), "listening");
  return server;
}

describe("a secret in every input that can hold one", () => {
  const { chain } = companyAuthority();
  const needles = [MARK, `me:${MARK}`]
    .flatMap((text) => [text, btoa(text).slice(0, -4)])
    .concat(chain.key.split("\n")[8]);
  const seen = { logs: "", events: "", shells: "", processes: "" };
  let stack: Stack;
  let [stopWatching, front] = [];
  let refusal: string;

  function expectNoneIn(text: string, proof: string) {
    expect(text.includes(proof), `the text has "${proof}"`).to.equal(true);
    const around = (at: number) => text.slice(Math.max(0, at - 300), at + 100);
    expect(needles.flatMap((needle) => (text.includes(needle) ? around(text.indexOf(needle)) : []))).to.deep.equal([]);
  }

  before(async () => {
    stack = await Stack.create("secrets");
    writeSampleChart(stack.directory);
    stack.write("given.json", JSON.stringify({ mark: MARK, chain }));
    stack.program(program((await freePorts(1))[0]));
    const socketPath = join(stack.directory, "engine.sock");
    front = await watchShells(socketPath, (text) => (seen.shells += text));
    stack.env.DOCKER_HOST = `unix://${socketPath}`;
    // The engine announces every command that it runs in a container, however short.
    const events = (await (await docker()).getEvents()).on("data", (chunk) => (seen.events += chunk));
    const timer = setInterval(() => (seen.processes += execFileSync("ps", ["-eww", "-o", "args="], LARGE)), 250);
    stopWatching = () => [events.destroy(), clearInterval(timer)];

    async function log(...args: string[]) {
      const { code, output } = await stack.start(...args).finished;
      expect(code, output.slice(-3000)).to.equal(0);
      seen.logs += output;
    }
    stack.env.AUTHORIZE = "1";
    await log("preview", "--json");
    refusal = await stack.failing("up", "--yes", "--skip-preview");
    for (const value of ["", "1"]) {
      stack.env.AUTHORIZE = value;
      await log("up", "--yes", "--diff");
    }
    await log("refresh", "--yes", "--diff");
  });
  after(async () => {
    stopWatching?.();
    await stack.dispose();
    front?.close();
  });

  it("has reached the cluster", async () => {
    const cluster = await LiveCluster.of(stack);
    const review = await cluster.post("/apis/authentication.k8s.io/v1/tokenreviews", { spec: { token: MARK } });
    expect(review.status.user.username).to.equal("me");
    expect((await cluster.get("/api/v1/namespaces/default/secrets/b")).data.mark).to.equal(btoa(MARK));
  });

  it("is not in the error of a kubeadm that waits for the webhook in vain", () =>
    expectNoneIn(refusal, "security.authorizationWebhook: it has to answer"));

  it("is in no log", () => expectNoneIn(seen.logs, "Secret default/a"));

  for (const name of ["ssh", "proxy", "etcd", "kubeconfig", "repository", "refused"]) {
    it(`is not in the error of "${name}"`, async () => {
      stack.env.FAILING = name;
      expectNoneIn(await stack.failing("up", "--yes", "--skip-preview"), `(${name}):`);
    });
  }

  it("is in no state, backup or history", () => {
    const files = globSync(".state/**", { cwd: stack.directory, dot: true, absolute: true });
    expectNoneIn(files.map((file) => readFileSync(file, "utf8")).join(), "ciphertext");
  });

  it("is in no support bundle", async () => {
    const made = await localcluster(["logs", NAME, "--output", "logs.tar.gz"], {
      cwd: stack.directory,
      env: stack.env,
    });
    expect(made.code, made.stderr).to.equal(0);
    expectNoneIn(execFileSync("tar", ["-xzOf", join(stack.directory, "logs.tar.gz")], LARGE), "kube-apiserver");
  });

  it("is on no command line, here or on a node, and in no metadata on the engine", async () => {
    expectNoneIn(seen.processes, "dynamic-provider");
    expectNoneIn(seen.events, "exec_start: sh");
    expectNoneIn(seen.shells, "'kubeadm' 'init'");
    const api = await docker();
    const only = { filters: { label: [`${LABELS.cluster}=${NAME}`] } };
    const containers = (await api.listContainers(only)).map(({ Id, Image }) => [
      api.getContainer(Id),
      api.getImage(Image),
    ]);
    const metadata = await Promise.all([
      ...containers.flatMap(([container, image]) => [
        container.inspect(),
        container.top(),
        image.inspect(),
        image.history(),
      ]),
      api.listVolumes(only),
      api.listNetworks(only),
    ]);
    expectNoneIn(JSON.stringify(metadata), "--token-auth-file");
  });
});
