import { expect } from "chai";
import { configMap, definition } from "../support/addons.js";
import { apiProxy } from "../support/api-proxy.js";
import { sharedApiServer } from "../support/api-server.js";
import { newAuthority } from "../support/certificates.js";
import { deployment, PreviewedAddon } from "../support/previewed-addon.js";
import { eventually } from "../support/waiting.js";

const nowhere = { service: { namespace: "default", name: "nobody" }, caBundle: "Cg==" };

const webhook = (name: string, timeoutSeconds: number) => ({
  ...{ apiVersion: "admissionregistration.k8s.io/v1", kind: "ValidatingWebhookConfiguration", metadata: { name } },
  webhooks: [
    {
      name: "a.example.com",
      clientConfig: nowhere,
      admissionReviewVersions: ["v1"],
      sideEffects: "None",
      timeoutSeconds,
    },
  ],
});

describe("an addon's fields", () => {
  let server;
  let caBundle: string;
  before(async function () {
    server = await sharedApiServer(this);
    caBundle = btoa((await newAuthority()).ca);
  });

  const set = (addon, manager: string, what: string, path: string, value: unknown, ...flags: string[]) =>
    addon.kubectl(
      "patch",
      what,
      `--field-manager=${manager}`,
      "--type=json",
      "-p",
      JSON.stringify([{ op: "add", path, value }]),
      ...flags,
    );
  const autoscale = (addon, replicas: number) =>
    set(addon, "kube-controller-manager", "deployment/web", "/spec/replicas", replicas, "--subresource=scale");
  async function web(addon) {
    const { replicas, template } = (await addon.get("deployment/web")).spec;
    const [{ image, env = [] }] = template.spec.containers;
    return [replicas, image, ...env.map(({ name, value }) => `${name}=${value}`)].join(" ");
  }
  const env = (values: object) => Object.entries(values).map(([name, value]) => ({ name, value }));

  it("stay with the autoscaler and the injector until they are edited themselves", async () => {
    const addon = new PreviewedAddon(server, "held");
    const up = (colour: string, image: string, timeout: number, replicas?: number) =>
      addon.apply([configMap("a", { colour }), deployment({ image }, { replicas }), webhook("held", timeout)]);
    const hook = "validatingwebhookconfiguration/held";
    await up("red", "app:1", 5, 2);
    await autoscale(addon, 7);
    await set(addon, "cainjector", hook, "/webhooks/0/clientConfig/caBundle", caBundle);
    const versions = () =>
      Promise.all([hook, "deployment/web"].map(async (w) => (await addon.get(w)).metadata.generation));

    const before = await versions();
    await up("blue", "app:1", 5, 2);
    expect(await versions()).to.deep.equal(before);
    for (const timeout of [6, 7]) {
      expect(await addon.refresh()).to.equal(false);
      await up("blue", `app:${timeout}`, timeout, 2);
      expect(await web(addon)).to.equal(`7 app:${timeout}`);
      const [{ clientConfig, timeoutSeconds }] = (await addon.get(hook)).webhooks;
      expect([clientConfig.caBundle, timeoutSeconds]).to.deep.equal([caBundle, timeout]);
    }

    await up("blue", "app:7", 7, 3);
    expect(await web(addon)).to.equal("3 app:7");
    await autoscale(addon, 4);
    await up("blue", "app:7", 7);
    expect(await web(addon)).to.equal("4 app:7");
  });

  it("stay as a person left them until a refresh has shown it", async () => {
    const addon = new PreviewedAddon(server, "by-hand");
    const up = (image: string, data: object) =>
      addon.apply([deployment({ image, env: env({ A: "1", B: "1" }) }), configMap("a", data)]);
    await up("app:1", { a: "1" });
    await addon.kubectl("scale", "deployment/web", "--replicas=2");
    await addon.kubectl("set", "env", "deployment/web", "A=2", "B-", "C=2");
    await addon.kubectl("patch", "configmap/a", "-p", '{"data":{"a":null}}');
    for (const b of ["2", "3"]) {
      await up(`app:${b}`, { a: "1", b });
      expect(await web(addon)).to.equal(`2 app:${b} A=2 C=2`);
      expect((await addon.get("configmap/a")).data).to.deep.equal({ b });
    }

    expect(await addon.refresh()).to.equal(true);
    await addon.kubectl("set", "image", "deployment/web", "main=later");
    await up("app:3", { a: "1", b: "3" });
    expect((await web(addon)).split(" ")).to.have.members(["1", "later", "A=1", "B=1", "C=2"]);
    expect((await addon.get("configmap/a")).data).to.deep.equal({ a: "1", b: "3" });
  });

  it("go when they leave the manifest, whoever has set them since, and take no others along", async () => {
    const addon = new PreviewedAddon(server, "dropped");
    await addon.apply([deployment({ env: env({ A: "1" }) }), configMap("a", { a: "1" })]);
    await addon.kubectl("set", "env", "deployment/web", "A=2", "B=2");
    await addon.kubectl("patch", "configmap/a", "-p", '{"data":{"a":"2","b":"2"}}');
    await addon.apply([deployment(), { ...configMap("a"), data: undefined }]);
    expect(await web(addon)).to.equal("1 app:1 B=2");
    expect((await addon.get("configmap/a")).data).to.deep.equal({ b: "2" });
  });

  it("are repaired where a person has chosen another of several alternatives", async () => {
    const addon = new PreviewedAddon(server, "alternatives");
    const objs = [deployment({ env: env({ A: "1" }), livenessProbe: { tcpSocket: { port: 80 } } })];
    await addon.apply(objs);
    const { template } = (await addon.get("deployment/web")).spec;
    const container = {
      ...{ name: "main", livenessProbe: { tcpSocket: null, httpGet: { port: 80 } } },
      env: [{ name: "A", value: null, valueFrom: { fieldRef: { fieldPath: "metadata.name" } } }],
    };
    await addon.kubectl(
      "patch",
      "deployment/web",
      "-p",
      JSON.stringify({ spec: { template: { spec: { containers: [container] } } } }),
    );
    expect(await addon.refresh()).to.equal(true);
    await addon.apply(objs);
    expect((await addon.get("deployment/web")).spec.template).to.deep.equal(template);
  });

  it("are no drift when a controller fills them, and are when a person does", async () => {
    const addon = new PreviewedAddon(server, "filled");
    const crd = definition("filled.example.com");
    crd.spec.conversion = {
      strategy: "Webhook",
      webhook: { clientConfig: { ...nowhere, caBundle: "" }, conversionReviewVersions: ["v1"] },
    };
    const role = (name: string, rest: object) => ({
      apiVersion: "rbac.authorization.k8s.io/v1",
      kind: "ClusterRole",
      ...rest,
      metadata: { name, ...rest.metadata },
    });
    const objs = [
      ...[crd, webhook("filled", 5), deployment()],
      { apiVersion: "v1", kind: "Secret", metadata: { name: "tls" }, data: { cert: "" } },
      { apiVersion: "v1", kind: "Secret", metadata: { name: "empty" }, data: {} },
      role("filled", { rules: [], aggregationRule: { clusterRoleSelectors: [{ matchLabels: { filled: "yes" } }] } }),
      role("filled-part", {
        metadata: { labels: { filled: "yes" } },
        rules: [{ apiGroups: [""], resources: ["pods"], verbs: ["get"] }],
      }),
    ];
    await addon.apply(objs);
    await eventually(1, async () => (await addon.get("clusterrole/filled")).rules?.length);
    const hook = ["validatingwebhookconfiguration/filled", "/webhooks/0/clientConfig/caBundle"];
    await Promise.all([
      set(addon, "cainjector", `crd/${crd.metadata.name}`, "/spec/conversion/webhook/clientConfig/caBundle", caBundle),
      set(addon, "cainjector", ...hook, caBundle),
      set(addon, "operator", "secret/tls", "/data/cert", caBundle),
      set(addon, "operator", "secret/empty", "/data", { key: caBundle }),
      autoscale(addon, 2),
    ]);
    expect(await addon.refresh()).to.equal(false);

    const { objects } = addon.addon.outs;
    await Promise.all([
      set(addon, "kubectl-edit", ...hook, btoa("mine")),
      set(addon, "a-script", "deployment/web", "/spec/template/spec/containers/0/image", "other"),
    ]);
    await addon.refresh();
    const drifted = Object.keys(objects).filter(
      (key) => JSON.stringify(objects[key]) !== JSON.stringify(addon.addon.outs.objects[key]),
    );
    expect(drifted.map((key) => objects[key].kind)).to.have.members(["ValidatingWebhookConfiguration", "Deployment"]);
    await addon.apply(objs);
    expect(await web(addon)).to.equal("2 app:1");
    expect(await addon.refresh()).to.equal(false);
    await addon.destroy();
  });

  describe("in a run that is cut short", () => {
    let proxy;
    beforeEach(async () => {
      proxy = await apiProxy(server);
    });
    afterEach(() => proxy.close());
    const fails = async (run: Promise<unknown>) =>
      expect(
        await run.then(
          () => "done",
          () => "failed",
        ),
      ).to.equal("failed");

    for (const [name, at] of Object.entries({ inventory: /localcluster-addon/, object: /deployments/ })) {
      it(`are edited by the next run after a failure at the ${name}, and no others are`, async () => {
        const addon = new PreviewedAddon(server, `owed-${name}`, { kubeconfig: proxy.kubeconfig });
        await addon.apply([deployment()]);
        await autoscale(addon, 7);
        await addon.kubectl("set", "image", "deployment/web", "main=mine");
        proxy.set({ at });
        await fails(addon.apply([deployment({}, { replicas: 2 })]));
        await addon.apply([deployment({}, { replicas: 2 })]);
        expect(await web(addon)).to.equal("2 mine");
      });
    }

    it("are taken back to the old program after a kill", async () => {
      const addon = new PreviewedAddon(server, "taken-back", { kubeconfig: proxy.kubeconfig });
      const old = [deployment({ env: env({ A: "1" }) })];
      await addon.apply(old);
      await autoscale(addon, 7);
      proxy.set({ at: /deployments/, afterwards: () => addon.kill() });
      await fails(
        addon.apply([deployment({ image: "app:2", env: env({ B: "1" }) }, { strategy: { type: "Recreate" } })]),
      );
      await addon.apply(old);
      expect(await web(addon)).to.equal("7 app:1 A=1");
      expect((await addon.get("deployment/web")).spec.strategy.type).to.equal("RollingUpdate");
    });

    it("keep what a controller sets while the run is under way", async () => {
      const addon = new PreviewedAddon(server, "meanwhile", { kubeconfig: proxy.kubeconfig });
      await addon.apply([deployment()]);
      proxy.set({ at: /localcluster-addon/, afterwards: () => autoscale(addon, 7) });
      await addon.apply([deployment({ image: "app:2" })]);
      expect(await web(addon)).to.equal("7 app:2");
    });
  });
});
