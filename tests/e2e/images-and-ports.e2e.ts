import { Resolver } from "node:dns/promises";
import { mkdirSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { freePorts } from "../support/ports.js";
import { Stack } from "../support/stack.js";
import { eventually } from "../support/waiting.js";
import { busybox, LiveCluster, NOTHING, onEngine, webServer } from "./live-cluster.js";
import { browse, buildImage, dockerCli, onNode, pullBusybox, serveOnMachine, shareFolder, UDP } from "./machine.js";

const NAME = "e2e-supplies";
const [FIRST, EXTRA] = [`${NAME}-control-plane-1`, `${NAME}-extra`];
const DEFAULT = "/api/v1/namespaces/default";
const COREFILE = "/api/v1/namespaces/kube-system/configmaps/coredns";
const PASSWORD = 's3cret pass"word';
const HTPASSWD = "dev:$2b$04$YkrsZhvMCKbF7ZIXH1y9kOiBYsuPvwNASpYAFaIfmjfsxQzUJhvvC";
const briefly = () => AbortSignal.timeout(30_000);

describe("what a cluster is supplied with", () => {
  let [stack, cluster, ports] = [];
  const cleanUps = [];
  // Each test adds to what the earlier ones asked for.
  const args = { name: NAME, images: ["e2e-supplied:dev"], registries: { cache: true } };
  let extra: object | undefined;

  function program(more = {}, rest = "") {
    stack.program(`
      const cluster = new LocalCluster("dev", ${JSON.stringify({ ...args, ...more })});
      ${extra ? `new ClusterNode("extra", { cluster, ...${JSON.stringify(extra)} });` : ""}
      ${rest}
      export const kubeconfig = cluster.kubeconfig;
    `);
  }
  function up(more = {}) {
    Object.assign(args, more);
    program();
    return stack.up();
  }
  const withClaim = (script: string) => ({
    nodeSelector: { "kubernetes.io/hostname": EXTRA },
    securityContext: { runAsUser: 1234 },
    containers: [{ ...busybox(script), volumeMounts: [{ name: "data", mountPath: "/data" }] }],
    volumes: [{ name: "data", persistentVolumeClaim: { claimName: "data" } }],
  });
  const addressOfWeb = async () => (await cluster.get(`${DEFAULT}/services/web`)).status.loadBalancer.ingress?.[0].ip;

  before(async () => {
    await pullBusybox();
    await buildImage("e2e-supplied:dev", "first");
    ports = await freePorts(4);
    stack = await Stack.create("supplies");
    await up({ ports: [`${ports[0]}:80`, `${UDP.listen}:${ports[1]}:5353/udp`] });
    cluster = await LiveCluster.of(stack);
  });
  after(async () => {
    await stack.dispose();
    for (const cleanUp of cleanUps) await cleanUp();
  });

  it("gives a LoadBalancer Service an address, and publishes its TCP port", async () => {
    const [deployment, service] = webServer({}, { type: "LoadBalancer" });
    await cluster.post("/apis/apps/v1/namespaces/default/deployments", deployment);
    await cluster.post(`${DEFAULT}/services`, service);
    await eventually("hello", () => browse(`http://localhost:${ports[0]}`), undefined, 300);
    const fetch = ["timeout", "20", "wget", "-qO-", `http://${await addressOfWeb()}`];
    expect(await dockerCli(["run", "--rm", `--network=localcluster-${NAME}`, "busybox", ...fetch])).to.equal("hello");
  });

  it("publishes a UDP port", async () => {
    const spec = {
      type: "LoadBalancer",
      selector: { "k8s-app": "kube-dns" },
      ports: [{ port: 5353, targetPort: 53, protocol: "UDP" }],
    };
    await cluster.post("/api/v1/namespaces/kube-system/services", { metadata: { name: "dns-outside" }, spec });
    const { clusterIP } = (await cluster.get(`${DEFAULT}/services/kubernetes`)).spec;
    await eventually([clusterIP], () => {
      const resolver = new Resolver({ timeout: 2000, tries: 1 });
      resolver.setServers([`${UDP.address}:${ports[1]}`]);
      return resolver.resolve4("kubernetes.default.svc.cluster.local");
    });
  });

  it("names a port that is in use, at preview", async () => {
    const id = await dockerCli([
      "run",
      "--detach",
      "--name=e2e-holder",
      `--publish=${ports[2]}:80`,
      "busybox",
      "sleep",
      "600",
    ]);
    program({ ports: [`${ports[2]}:80`] });
    const output = await stack.failing("preview").finally(() => dockerCli(["rm", "--force", id]));
    expect(output).to.include(`ports: 127.0.0.1:${ports[2]} is in use by the container "e2e-holder"`);
  });

  it("has pulled through the cache", async () => {
    const cache = (await onEngine(NAME)).containers.find((name) => name.includes("-cache-"));
    expect(await onNode(FIRST, `curl --silent http://${cache}:5000/v2/_catalog`)).to.include("library/busybox");
  });

  it("lets nodes and pods reach a server on the machine by name, beside the user's own hosts block", async () => {
    const server = await serveOnMachine("machine");
    cleanUps.push(server.close);
    const url = `http://host.localcluster.internal:${server.port}`;
    expect(await cluster.fetchInPod(url)).to.equal("machine");
    expect(await onNode(FIRST, `curl --silent ${url}`)).to.equal("machine");

    const corefile = async () => (await cluster.get(COREFILE)).data.Corefile;
    const theirs = "    hosts {\n      192.0.2.7 mine.test\n      fallthrough\n    }\n    errors\n";
    const Corefile = (await corefile()).replace(/.*# pulumi-localcluster\n/g, "").replace("    errors\n", theirs);
    await cluster.api.merge(COREFILE, { data: { Corefile } }, briefly());
    program();
    expect(await stack.up("--refresh")).to.include("the settings of CoreDNS differ");
    expect(await cluster.inPod(`wget -qO- ${url}; nslookup -type=a mine.test.`))
      .to.include("machine")
      .and.include("192.0.2.7");
  });

  it("gives a later node the images and its mounts, and keeps the ports", async () => {
    stack.write("my src/note", "from the machine");
    mkdirSync(join(stack.directory, "other"));
    cleanUps.push(await shareFolder(realpathSync(stack.directory)));
    extra = { mounts: ["./my src:/src:ro"], memory: "1Gi" };
    await up();
    expect(await cluster.wordIn("e2e-supplied:dev", "Never", { nodeName: EXTRA })).to.equal("first");
    expect(await onNode(EXTRA, "cat /src/note; touch /src/new 2>&1 || true")).to.match(/^from the machine.*Read-only/s);
    expect(await browse(`http://localhost:${ports[0]}`)).to.equal("hello");
  });

  it("leads a port to the Service that it names, and another to the node that it names", async () => {
    const answering = (word: string, port: number, fields: object) => ({
      metadata: { name: word, labels: { word } },
      spec: {
        containers: [busybox(`echo ${word} >/tmp/index.html; exec httpd -f -p ${port} -h /tmp`)],
        terminationGracePeriodSeconds: 1,
        ...fields,
      },
    });
    await cluster.post(`${DEFAULT}/pods`, answering("second", 80, {}));
    for (const nodeName of [FIRST, EXTRA])
      await cluster.post(`${DEFAULT}/pods`, answering(nodeName, 8099, { nodeName, hostNetwork: true }));
    const spec = { type: "LoadBalancer", selector: { word: "second" }, ports: [{ port: 80 }] };
    await cluster.post(`${DEFAULT}/services`, { metadata: { name: "second" }, spec });
    const [byService, byNode] = await freePorts(2);
    const named = [
      { hostPort: byService, port: 80, service: "default/second" },
      { hostPort: byNode, port: 8099, node: EXTRA },
    ];
    await up({ ports: [...args.ports, ...named] });
    const answers = () => Promise.all([ports[0], byService, byNode].map((port) => browse(`http://localhost:${port}`)));
    await eventually(["hello", "second", EXTRA], answers);
    await cluster.api.remove(`${DEFAULT}/services/second`, briefly());
    await cluster.api.remove(`${DEFAULT}/pods?labelSelector=word`, briefly());
  });

  it("binds a volume on the second node for a user who is not root, and keeps it when new mounts restart the node", async () => {
    const spec = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };
    await cluster.post(`${DEFAULT}/persistentvolumeclaims`, { metadata: { name: "data" }, spec });
    await cluster.inPod("", withClaim("mkdir -m 700 /data/own && echo kept >/data/own/file"));
    extra = { mounts: [{ hostPath: "other", nodePath: "/other" }], memory: "1Gi" };
    await up();
    expect(await onNode(EXTRA, "touch /other/new; ls /other; ls /src 2>/dev/null || true")).to.equal("new");
    expect(await dockerCli(["inspect", "--format={{.HostConfig.Memory}}", EXTRA])).to.equal(`${2 ** 30}`);
    expect(await cluster.inPod("", withClaim("cat /data/own/file"))).to.equal("kept");
  });

  it("frees the volume when its claim goes", async () => {
    await cluster.api.remove(`${DEFAULT}/pods?fieldSelector=status.phase%3DSucceeded`, briefly());
    await cluster.api.remove(`${DEFAULT}/persistentvolumeclaims/data`, briefly());
    await eventually([], async () => (await cluster.get("/api/v1/persistentvolumes")).items);
    expect(await onNode(EXTRA, "ls /var/lib/localcluster/volumes")).to.equal("shared");
  });

  it("previews new content under a tag as a change, and loads it on every node", async () => {
    await buildImage("e2e-supplied:dev", "second");
    expect(await stack.pulumi("preview", "--diff")).to.match(/~ e2e-supplied:dev: "\w{12}" => "\w{12}"/);
    await up();
    for (const nodeName of [FIRST, EXTRA]) {
      expect(await cluster.wordIn("e2e-supplied:dev", "Never", { nodeName })).to.equal("second");
    }
    expect((await cluster.get(COREFILE)).data.Corefile.match(/host\.localcluster|hosts /g)).to.have.length(2);
  });

  it("pulls from a private registry and through a mirror, with no restart and no trace of the password", async () => {
    const image = await dockerCli(["inspect", "--format={{.Config.Image}}", `${NAME}-gateway`]);
    const start = 'echo "$0" >/tmp/users; echo "$1" >/tmp/config; exec docker-registry serve /tmp/config';
    const settings = {
      version: "0.1",
      storage: { inmemory: {} },
      http: { addr: ":5000" },
      auth: { htpasswd: { realm: "e2e", path: "/tmp/users" } },
    };
    const where = [
      `--network=localcluster-${NAME}`,
      "--network-alias=private.test",
      `--publish=127.0.0.1:${ports[3]}:5000`,
    ];
    const id = await dockerCli([
      "run",
      "--detach",
      ...where,
      "--entrypoint=sh",
      image,
      "-c",
      start,
      HTPASSWD,
      JSON.stringify(settings),
    ]);
    try {
      const [local, config] = [`localhost:${ports[3]}`, `--config=${join(stack.directory, "docker")}`];
      await buildImage(`${local}/private:1`, "private");
      const login = () => dockerCli([config, "login", "--username=dev", "--password-stdin", local], PASSWORD);
      await eventually(true, async () => (await login()).includes("Succeeded"));
      await dockerCli([config, "push", `${local}/private:1`]);
      const started = () => onNode(EXTRA, "systemctl show --property=MainPID localcluster-runtime kubelet");
      const before = await started();

      const host = "private.test:5000";
      const auth = { [host]: { username: "dev", password: PASSWORD } };
      const output = await up({
        registries: { cache: true, insecure: [host], auth, mirrors: { "elsewhere.test": `http://${host}` } },
      });
      expect(await cluster.wordIn(`${host}/private:1`, "Always", { nodeName: EXTRA })).to.equal("private");
      expect(await cluster.wordIn("elsewhere.test/private:1", "Always", { nodeName: FIRST })).to.equal("private");
      expect(await started()).to.equal(before);
      const inspected = await dockerCli(["inspect", ...(await onEngine(NAME)).containers]);
      expect(output + inspected + (await stack.state())).not.to.include("s3cret");
    } finally {
      await dockerCli(["rm", "--force", id]);
    }
  });

  it("waits for a chart's hooks that are Jobs and Pods", async () => {
    const hook = (name: string, when: string) => ({ name, annotations: { "helm.sh/hook": when } });
    const spec = { restartPolicy: "Never", containers: [busybox("sleep 3")] };
    stack.write("chart/Chart.yaml", "{apiVersion: v2, name: hooked, version: 1.0.0}");
    const templates = {
      job: {
        apiVersion: "batch/v1",
        kind: "Job",
        metadata: hook("before", "pre-install"),
        spec: { template: { spec } },
      },
      map: { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "between" } },
      pod: { apiVersion: "v1", kind: "Pod", metadata: hook("after", "post-install"), spec },
    };
    for (const [name, object] of Object.entries(templates))
      stack.write(`chart/templates/${name}.yaml`, JSON.stringify(object));
    program({}, 'new Addon("hooked", { cluster, chart: "chart" });');
    await stack.up();
    const { completionTime } = (await cluster.get("/apis/batch/v1/namespaces/default/jobs/before")).status;
    const { creationTimestamp } = (await cluster.get(`${DEFAULT}/configmaps/between`)).metadata;
    expect(Date.parse(completionTime)).to.be.at.most(Date.parse(creationTimestamp));
    expect((await cluster.get(`${DEFAULT}/pods/after`)).status.phase).to.equal("Succeeded");
  });

  it("takes ports and both default addons away again", async () => {
    await up({ ports: [], addons: { storage: false, "load-balancer": false } });
    expect(await addressOfWeb()).to.equal(undefined);
    expect((await cluster.get("/apis/storage.k8s.io/v1/storageclasses")).items).to.deep.equal([]);
    expect((await onEngine(NAME)).containers).not.to.include(`${NAME}-ports`);
    expect(await onNode(FIRST, "ip -4 -oneline address show dev eth0 | wc -l")).to.equal("1");
  });

  it("leaves the cache, and nothing else, after `destroy`", async () => {
    await stack.destroy();
    expect(await onEngine(NAME)).to.deep.equal(NOTHING);
    const volume = await dockerCli([
      "volume",
      "ls",
      "--quiet",
      "--filter=label=pulumi-localcluster.cache-of=docker.io",
    ]);
    const listing = ["ls", "/cache/docker/registry/v2/repositories/library"];
    expect(await dockerCli(["run", "--rm", `--volume=${volume}:/cache`, "busybox", ...listing])).to.include("busybox");
  });
});
