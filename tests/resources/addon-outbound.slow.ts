import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { expect } from "chai";
import { configMap } from "../support/addons.js";
import { sharedApiServer } from "../support/api-server.js";
import { writeSampleChart } from "../support/charts.js";
import { needProgram } from "../support/programs.js";
import { companyNetwork, PASSWORD, SITE } from "../support/proxy-network.js";
import { Stack } from "../support/stack.js";

describe("an addon of a cluster behind a proxy, through the Pulumi CLI", () => {
  let [stack, network, server] = [];

  /** A link of the test's own stands for a LocalCluster, which would need an engine. */
  const program = (args: object, identity = {}) =>
    stack.program(`
      const link = {
        identity: pulumi.secret(${JSON.stringify({ clusterId: "c", ...identity })}),
        kubeconfig: pulumi.secret(${JSON.stringify(server.kubeconfig)}),
        version: "1.34.3",
        args: ${JSON.stringify(args)},
      };
      const cluster = { [Symbol.for("pulumi-localcluster.link")]: link };
      const both = { cluster, namespace: "proxied", createNamespace: true };
      const options = { deletedWith: undefined };
      const url = new Addon("url", { ...both, files: ["https://${SITE}/app.json"] }, options);
      const chart = { chart: "sample", repositoryOpts: { repo: "https://${SITE}" } };
      new Addon("chart", { ...both, ...chart }, { ...options, dependsOn: url });
    `);

  before(async function () {
    const helm = needProgram(this, "helm");
    const entry = { apiVersion: "v2", name: "sample", version: "1.2.3", urls: ["sample.tgz"] };
    const routes = {
      "/app.json": JSON.stringify(configMap("from-url")),
      "/index.yaml": JSON.stringify({ apiVersion: "v1", entries: { sample: [entry] } }),
    };
    [server, network] = await Promise.all([sharedApiServer(this), companyNetwork(this, routes)]);
    stack = await Stack.create("proxied");
    stack.env.PATH += delimiter + dirname(helm);
    stack.env.LOCALCLUSTER_CACHE = join(stack.directory, "cache");
    stack.write("ca.pem", network.ca);
    execFileSync(helm, ["package", writeSampleChart(stack.directory)], { cwd: stack.directory });
    routes["/sample.tgz"] = readFileSync(join(stack.directory, "sample-1.2.3.tgz"));
  });
  after(async () => {
    await network?.close();
    stack?.remove();
  });

  it("gets its URL and its chart that way, stores no password, and does not change with the settings", async () => {
    program({ proxy: network.proxy, trustedCaCertificates: "ca.pem" });
    await stack.up();
    await server.kubectl(["get", "--namespace=proxied", "configmap/from-url", "configmap/chart-settings"]);
    expect(await stack.state()).not.to.include(PASSWORD);

    const pinned = { proxy: { https: network.proxy, noProxy: ["example.com"] } };
    program({ trustedCaCertificates: [network.ca], sources: { github: `https://${SITE}` } }, pinned);
    expect(await stack.changes()).to.deep.equal({});
  });
});
