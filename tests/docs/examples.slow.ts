import { chmodSync, readFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { expect } from "chai";
import { globSync } from "tinyglobby";
import { DEFAULT_VERSION } from "../../provider/engine/spec/version.js";
import { root } from "../../scripts/run.js";
import { sharedApiServer } from "../support/api-server.js";
import { needProgram } from "../support/programs.js";
import { Stack } from "../support/stack.js";
import { typeErrors } from "./type-errors.js";

const FOLDERS = globSync("**/Pulumi.yaml", { cwd: join(root, "examples"), ignore: "**/node_modules" }).map(dirname);
/** It has packages of its own. tests/package/ installs them. */
const APART = "two-stacks/workload";

/** It needs a cluster, and platform.slow.ts runs it. */
const RUN = "platform";

/** What each one's preview has to show. */
const SHOWN = {
  "single-node": [`kube-apiserver:v${DEFAULT_VERSION}`],
  "dev-loop": ["DaemonSet.apps traefik/traefik", "PersistentVolumeClaim default/hello"],
  "two-stacks/cluster": ["ClusterNode", '"batch"'],
  "two-stacks/app": ["ConfigMap app/settings", '"green"'],
  helm: ["Deployment.apps greeter/greeter", '"Hello"'],
  "high-availability": [/controlPlanes *: 3/, "topology.kubernetes.io/zone"],
  ssh: ["admin@127.0.0.11", "admin@127.0.0.21"],
  "github-actions": [/kubeconfigFile *: true/],
};

const PREPARE = {
  // The program builds its image as it starts, which takes an engine. The end-to-end tests do that.
  "dev-loop"(stack) {
    stack.write("bin/docker", "#!/bin/sh\necho sha256:0\n");
    chmodSync(join(stack.directory, "bin/docker"), 0o755);
    stack.env.PATH = join(stack.directory, "bin") + delimiter + stack.env.PATH;
  },
  async "two-stacks/app"(stack, context, stacks) {
    const { kubeconfig } = await sharedApiServer(context);
    const other = await Stack.create("cluster", { PULUMI_BACKEND_URL: stack.env.PULUMI_BACKEND_URL });
    stacks.push(other);
    other.program(`export const kubeconfig = pulumi.secret(${JSON.stringify(kubeconfig)});`);
    await other.up();
  },
  helm(stack, context) {
    stack.env.PATH += delimiter + dirname(needProgram(context, "helm"));
  },
  async ssh(stack) {
    await stack.pulumi("config", "set", "controlPlane", "admin@127.0.0.11");
    await stack.pulumi("config", "set", "--path", "workers.web", "admin@127.0.0.21");
  },
};

describe("the examples, with no engine running", () => {
  const stacks: Stack[] = [];
  afterEach(() => {
    for (const stack of stacks.splice(0)) stack.remove();
  });

  it("are all previewed here, and listed in their README", () => {
    expect(FOLDERS).to.have.members([...Object.keys(SHOWN), APART, RUN]);
    const page = readFileSync(join(root, "examples/README.md"), "utf8");
    for (const folder of FOLDERS) expect(page).to.include(`(${folder.split("/")[0]}/)`);
  });

  it("compile against the package's types", () => {
    const files = [...Object.keys(SHOWN), RUN].map((folder) => join("examples", folder, "index.ts"));
    const texts = Object.fromEntries(files.map((file) => [file, readFileSync(join(root, file), "utf8")]));
    expect(typeErrors(texts)).to.deep.equal([]);
  });

  for (const [folder, shown] of Object.entries(SHOWN)) {
    it(`preview ${folder}`, async function () {
      const stack = await Stack.fromExample(folder);
      stacks.push(stack);
      stack.env.DOCKER_HOST = `unix://${join(stack.directory, "docker.sock")}`;
      stack.env.KUBECONFIG = join(stack.directory, "kubeconfig");
      await PREPARE[folder]?.(stack, this, stacks);
      const preview = await stack.pulumi("preview", "--diff");
      for (const each of shown) expect(preview).to[each instanceof RegExp ? "match" : "include"](each);
    });
  }
});
