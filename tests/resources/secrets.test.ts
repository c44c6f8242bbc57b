import { delimiter, dirname, join } from "node:path";
import { expect } from "chai";
import { sharedApiServer } from "../support/api-server.js";
import { needProgram } from "../support/programs.js";
import { Stack } from "../support/stack.js";

describe("a secret, through the Pulumi CLI", () => {
  let stack: Stack;
  afterEach(() => stack?.remove());

  it("is in no preview and no state as a key, nor after a refresh has found it moved", async function () {
    const server = await sharedApiServer(this);
    stack = await Stack.create("keys");
    stack.env.PATH += delimiter + dirname(needProgram(this, "helm"));
    stack.write("kubeconfig", server.kubeconfig);
    stack.write("c/Chart.yaml", "{apiVersion: v2, name: c, version: 1.0.0}");
    stack.write(
      "c/templates/a.yaml",
      `apiVersion: v1
kind: ServiceAccount
metadata:
  name: a
  labels: { {{ .Values.token }}: x }
  annotations: { note: visible }
imagePullSecrets: [{ name: open }, { name: {{ sha256sum "" | trunc 4 }}{{ .Values.token }} }]`,
    );
    stack.program(`new Addon("app", {
      kubeconfig: "kubeconfig", chart: "c", namespace: "keys", createNamespace: true,
      values: { token: pulumi.secret("hunter2token") },
    });`);
    const seen = [await stack.up("--diff"), await stack.state()];
    const imagePullSecrets = [{ name: "e3b0hunter2token" }, { name: "open" }];
    const edit = JSON.stringify({ metadata: { annotations: { note: "is hunter2token" } }, imagePullSecrets });
    await server.kubectl(["patch", "serviceaccount/a", "--namespace=keys", "--type=merge", `--patch=${edit}`]);
    seen.push(await stack.pulumi("refresh", "--yes", "--skip-preview", "--diff"), await stack.state());

    expect(seen[0]).to.include("visible");
    expect(seen[3]).not.to.include("visible");
    for (const text of seen) expect(text).not.to.include("hunter");
  });

  it("is not brought into the state by a refresh, when the run that wrote it was never recorded", async function () {
    stack = await Stack.create("unrecorded");
    stack.write("kubeconfig", (await sharedApiServer(this)).kubeconfig);
    const program = (value: string) =>
      stack.program(`new Addon("app", {
        kubeconfig: "kubeconfig", namespace: "unrecorded", createNamespace: true,
        objs: [{ apiVersion: "v1", kind: "ConfigMap", metadata: { name: "a" }, data: { a: ${value} } }],
      });`);
    program('"open"');
    await stack.up();
    stack.write("before.json", await stack.pulumi("stack", "export"));
    program('pulumi.secret("hunter")');
    await stack.up();
    await stack.pulumi("stack", "import", "--file=before.json");
    const shown = await stack.pulumi("refresh", "--yes", "--skip-preview", "--diff");
    expect(shown + (await stack.state()))
      .to.include("1 updated")
      .and.not.include("hunter");
  });

  it("is in none of the causes that --debug shows", async function () {
    stack = await Stack.create("causes");
    stack.write("kubeconfig", (await sharedApiServer(this)).kubeconfig);
    stack.program(`new Addon("app", {
      kubeconfig: "kubeconfig", namespace: "causes", createNamespace: true,
      objs: [{ apiVersion: "v1", kind: "ConfigMap", metadata: { name: "a", labels: { a: pulumi.secret("hunter two") } } }],
    });`);
    const output = await stack.failing("up", "--yes", "--skip-preview", "--debug");
    expect(output).to.match(/Caused by: Error: ConfigMap "a" is invalid.*"\[secret\]".*\n +at .*client\.js/);
    expect(output).not.to.include("hunter");
  });

  it("is in no error about a cluster's arguments", async () => {
    stack = await Stack.create("arguments");
    stack.env.DOCKER_HOST = `unix://${join(stack.directory, "docker.sock")}`;
    stack.program(`
      new LocalCluster("a", {
        networking: { podSubnet: pulumi.secret("hunter") },
        featureGates: pulumi.secret({ hunterkey: true }),
        kubeadmConfigPatches: [pulumi.secret("kind: ClusterConfiguration\\napiServer: {extraArgs: {hunterFlag: x}}")],
        componentPatches: [{ target: "etcd", patch: pulumi.secret("a: *hunteralias") }],
      });`);
    const errors = await stack.failing("preview");
    for (const text of ['podSubnet[0]: "[secret]" is not', "featureGates.[secret]: must", "extraArgs.[secret]: must"]) {
      expect(errors).to.include(text);
    }
    expect(errors).not.to.include("hunter").and.not.include("Caused by");
  });
});
