import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { load } from "js-yaml";
import { toYaml } from "../../provider/engine/base/yaml.js";
import { webServer } from "../e2e/live-cluster.js";
import { configMap } from "../support/addons.js";
import { freePorts, sharedApiServer } from "../support/api-server.js";
import { Stack } from "../support/stack.js";

describe("Addon, through the Pulumi CLI", () => {
  let server;
  let stack: Stack;
  let namespace: string;
  let count = 0;

  const addon = (name: string, args: string, options = "{}") =>
    `new Addon("${name}", { kubeconfig: "kubeconfig", namespace: "${namespace}", ${args} }, ${options})`;
  const kubectl = (...args: string[]) => server.kubectl([`--namespace=${namespace}`, ...args]);
  const stored = async (field: string) => {
    const { items } = JSON.parse(await kubectl("get", "configmaps", "--output=json"));
    const ours = items.filter(({ metadata }) => metadata.name !== "kube-root-ca.crt");
    return Object.fromEntries(ours.map(({ metadata }) => [metadata.name, metadata[field]]));
  };
  /** The lines of a diff that add, remove or change something. */
  const changedLines = (diff: string) =>
    diff
      .split("Resources:")[0]
      .split("\n")
      .filter((line) => /^\s+[-+~] /.test(line))
      .map((line) => line.trim().replace(/\s+/g, " ").replace(" :", ":"));

  beforeEach(async function () {
    server = await sharedApiServer(this);
    namespace = `cli-${count++}`;
    await server.kubectl(["create", "namespace", namespace]);
    stack = await Stack.create(namespace);
    stack.write("kubeconfig", server.kubeconfig);
  });
  afterEach(() => stack?.remove());

  it("takes the named context, lists its objects, and waits for them unless told not to", async () => {
    const config = load(server.kubeconfig);
    config.contexts.push({ name: "named", context: { ...config.contexts[0].context, namespace } });
    stack.write("kubeconfig", toYaml(config));
    const [deployment] = webServer();
    const program = (args: object) =>
      stack.program(`
        const args = ${JSON.stringify({ kubeconfig: "kubeconfig", context: "named", objs: [deployment], ...args })};
        export const { resources } = new Addon("app", args);
      `);
    program({ timeoutSeconds: 2 });
    expect(await stack.failing("up", "--yes", "--skip-preview")).to.include("Not ready after 2 s");
    program({ timeoutSeconds: 2, skipAwait: true });
    expect(await stack.up())
      .to.include("applying 1 objects")
      .and.match(/:Addon app updated \(.*\) \[diff: \+skipAwait\]; *$/m);
    expect((await stack.outputs()).resources).to.deep.equal([
      { apiVersion: "apps/v1", kind: "Deployment", namespace, name: "web" },
    ]);
    expect(await kubectl("get", "deployments", "--output=name")).to.equal("deployment.apps/web\n");
  });

  it("applies an addon of the catalog with its values", async () => {
    stack.program(
      'new Addon("a", { kubeconfig: "kubeconfig", catalog: "dashboard", values: { image: "mine:1" }, skipAwait: true });',
    );
    await stack.up();
    expect(
      await server.kubectl(["--namespace=headlamp", "get", "deployments", "--output=jsonpath={..image}"]),
    ).to.equal("mine:1");
    await stack.destroy();
  });

  it("previews one changed field of 200 objects alone, writes that object alone, and mends drift", async () => {
    const objects = Array.from({ length: 200 }, (_, at) => configMap(`c${at}`, { "theme.colour": "red", size: "1" }));
    stack.write("k8s/all.yaml", toYaml(...objects));
    stack.program(addon("app", 'files: ["k8s/"]'));
    await stack.up();
    const before = await stored("resourceVersion");

    // Another file name, other orders and a comment, beside the one edit.
    rmSync(join(stack.directory, "k8s/all.yaml"));
    objects[77].data["theme.colour"] = "blue";
    const reordered = objects.toReversed().map(({ data, ...rest }) => ({ data, ...rest }));
    stack.write("k8s/other.yml", `# a comment\n${toYaml(...reordered)}`);
    const preview = await stack.pulumi("preview", "--diff");
    expect(preview.match(/ConfigMap|size/g)).to.deep.equal(["ConfigMap"]);
    expect(changedLines(preview)).to.deep.equal([
      "~ pulumi-nodejs:dynamic/localcluster:Addon: (update)",
      "~ objects: {",
      `~ ConfigMap ${namespace}/c77: {`,
      "~ data: {",
      '~ theme.colour: "red" => "blue"',
    ]);
    await stack.up();
    const after = await stored("resourceVersion");
    expect(Object.keys(after).filter((name) => after[name] !== before[name])).to.deep.equal(["c77"]);

    await kubectl("patch", "configmap", "c5", "-p", '{"data": {"size": "9"}}');
    await kubectl("delete", "configmap", "c6");
    await stack.pulumi("refresh", "--yes", "--skip-preview");
    const mending = changedLines(await stack.up("--diff"));
    expect(mending).to.include.members(['~ size: "9" => "1"', `+ ConfigMap ${namespace}/c6: {`]);
    expect(await kubectl("get", "configmap", "c5", "c6", "--output=jsonpath={.items[*].data.size}")).to.equal("1 1");

    await stack.destroy();
    expect(await stored("uid")).to.deep.equal({});
  });

  it("masks secrets in previews and errors, and encrypts them in state", async () => {
    const program = (word: string, more = "") =>
      stack.program(
        addon(
          "app",
          `yaml: pulumi.secret("{apiVersion: v1, kind: ConfigMap, metadata: {name: whole}, data: {a: ${word}}}"),
          objs: [
            { apiVersion: "v1", kind: "Secret", metadata: { name: "login" }, stringData: { password: "${word}" } },
            { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "part", ${more} },
              data: { open: "visible", hidden: pulumi.secret("${word}") } },
          ]`,
        ),
      );
    program("hunter-one");
    const seen = [await stack.up("--diff")];
    program("hunter-two");
    seen.push(await stack.up("--diff", "--refresh"), await stack.pulumi("stack", "export"));
    program("hunter-two", 'labels: { bad: pulumi.secret("hunter two!") }');
    seen.push(await stack.failing("up", "--yes", "--skip-preview"), await stack.pulumi("stack", "export"));

    expect(seen[0]).to.include("visible");
    expect(changedLines(seen[1])).to.include("~ password: [secret] => [secret]");
    expect(seen[3]).to.include("was refused");
    for (const text of ["hunter", btoa("hunter")]) expect(seen.join()).not.to.include(text);
    expect(await kubectl("get", "secret", "login", "--output=jsonpath={.data.password}")).to.equal(btoa("hunter-two"));
  });

  it("moves objects between addons with their UIDs, whichever runs first, and refuses two claims", async () => {
    const objs = (names: string) => `objs: ${JSON.stringify([...names].map((name) => configMap(name)))}`;
    const program = (first: string, second: string) =>
      stack.program(
        `const first = ${addon("first", objs(first))}; ${addon("second", objs(second), "{ dependsOn: first }")}`,
      );
    program("a", "b");
    await stack.up();
    const uids = await stored("uid");
    program("b", "a");
    await stack.up();
    expect(await stored("uid")).to.deep.equal(uids);

    program("b", "ab");
    expect(await stack.failing("up", "--yes", "--skip-preview")).to.include('/b belongs to the addon "first"');
  });

  it("says at preview which object is replaced, and refuses to replace one that holds data", async () => {
    const program = (value: string, storageClassName: string) => {
      const spec = { storageClassName, accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Mi" } } };
      const claim = { apiVersion: "v1", kind: "PersistentVolumeClaim", metadata: { name: "data" }, spec };
      stack.program(
        addon("app", `objs: ${JSON.stringify([{ ...configMap("a", { value }), immutable: true }, claim])}`),
      );
    };
    program("1", "slow");
    await stack.up();
    program("2", "slow");
    expect(await stack.pulumi("preview")).to.include(
      `ConfigMap ${namespace}/a will be replaced, as data cannot change`,
    );
    program("1", "fast");
    expect(await stack.failing("preview")).to.include("spec.storageClassName cannot be changed");
    await kubectl("delete", "pvc", "data");
    await stack.pulumi("preview");
  });

  it("is replaced for the field that `replaceOnChanges` names, and for no other", async () => {
    const program = (data: object) =>
      stack.program(
        addon(
          "app",
          `objs: pulumi.secret(${JSON.stringify([configMap("a", data)])})`,
          '{ replaceOnChanges: ["objs[0].data.class"] }',
        ),
      );
    program({ class: "hunter", size: "1" });
    await stack.up();
    expect(await stack.state()).not.to.include("hunter");
    expect(await stack.changes()).to.deep.equal({});
    program({ class: "hunter", size: "2" });
    expect(await stack.changes()).to.deep.equal({ "Addon app": "update" });
    program({ class: "other", size: "1" });
    expect(await stack.changes()).to.deep.equal({ "Addon app": "replace" });
  });

  it("keeps its state while the cluster cannot be reached, and is deleted once the cluster is gone", async () => {
    stack.program(addon("app", `objs: ${JSON.stringify([configMap("a")])}`));
    await stack.up();
    const [closed] = await freePorts(1);
    stack.write("kubeconfig", server.kubeconfig.replace(server.connection.server, `https://127.0.0.1:${closed}`));
    expect(await stack.pulumi("refresh", "--yes", "--skip-preview", "--expect-no-changes")).to.include(
      "kept as it was",
    );
    expect(await stack.destroy()).to.include("is not there, so nothing was deleted");
  });
});
