// The same edits go through the real `kubectl apply` and through an addon, in two namespaces of one API server.
import { expect } from "chai";
import fc from "fast-check";
import { definition } from "../../support/addons.js";
import { sharedApiServer } from "../../support/api-server.js";
import { PreviewedAddon } from "../../support/previewed-addon.js";

const SEED = Number(process.env.LOCALCLUSTER_EDIT_SEED ?? 1);
const [OBJECTS_OF_EACH_KIND, ROUNDS] = [3, 5];
const GROUP = "edits.example.com";

const _ = undefined;
const env = (name: string, value?: string) => ({ name, value });
const fromField = { name: "A", valueFrom: { fieldRef: { fieldPath: "metadata.name" } } };
const rolling = (rollingUpdate?: object) => ({ type: "RollingUpdate", rollingUpdate });

/** The values that each field takes. Any of them goes with any value of the others. */
const POD = {
  image: ["app:1", "app:2", "app:latest"],
  env: [_, null, [], [env("A", "1")], [env("A", "")], [env("B", "2"), env("A", "1")], [fromField], [env("A")]],
  ports: [_, [{ containerPort: 80 }], [{ containerPort: 80, name: "web" }], [{ containerPort: 81, protocol: "TCP" }]],
  livenessProbe: [_, null, { httpGet: { port: 80 } }, { tcpSocket: { port: 80 } }, { exec: { command: ["true"] } }],
  resources: [_, null, {}, { limits: { cpu: 0.5 } }, { limits: { cpu: "1", memory: "1024Mi" } }, { limits: null }],
  args: [_, [], ["a"], ["b", "a", "a"]],
  volumes: [
    _,
    ...[{}, { emptyDir: {} }, { configMap: { name: "c" } }, { secret: { secretName: "s" } }].map((source) => [
      { name: "v", ...source },
    ]),
  ],
  nodeSelector: [_, null, {}, { a: "1" }, { b: "2" }],
  securityContext: [_, null, {}, { runAsUser: 1 }],
  lifecycle: [_, {}, { preStop: { exec: { command: ["true"] } } }, { preStop: { httpGet: { port: 80 } } }],
  hostNetwork: [_, false],
  annotations: [_, null, { a: "1" }, { a: "1", b: "2" }, { a: null, b: "2" }],
};

const template = ({ volumes, nodeSelector, hostNetwork, annotations, ...container }) => ({
  metadata: { labels: { app: "a" }, annotations, creationTimestamp: null },
  spec: { volumes, nodeSelector, hostNetwork, containers: [{ name: "main", ...container }] },
});

const workload = (kind: string, { replicas, strategy, updateStrategy, ...pod }) => ({
  ...{ apiVersion: "apps/v1", kind },
  spec: { replicas, strategy, updateStrategy, selector: { matchLabels: { app: "a" } }, template: template(pod) },
});

const KINDS = {
  deployment: {
    fields: {
      ...POD,
      replicas: [0],
      strategy: [
        _,
        null,
        {},
        { type: "Recreate" },
        { type: "Recreate", rollingUpdate: null },
        rolling(),
        rolling({ maxSurge: 2 }),
      ],
    },
    build: (fields) => workload("Deployment", fields),
  },
  statefulset: {
    fields: { ...POD, replicas: [0], updateStrategy: [_, { type: "OnDelete" }, rolling(), rolling({ partition: 1 })] },
    build: (fields) => workload("StatefulSet", fields),
  },
  daemonset: {
    fields: { ...POD, updateStrategy: [_, { type: "OnDelete" }, rolling(), rolling({ maxUnavailable: 2 })] },
    build: (fields) => workload("DaemonSet", fields),
  },
  service: {
    fields: {
      type: [
        ...[{}, { type: "ClusterIP", clusterIP: "" }, { type: "NodePort" }, { type: "LoadBalancer" }],
        ...[
          { type: "LoadBalancer", externalTrafficPolicy: "Local" },
          { type: "ExternalName", externalName: "a.test" },
        ],
      ],
      ports: [
        [{ port: 80 }],
        [{ port: 80, targetPort: "web", nodePort: null }],
        [
          { port: 81, name: "a" },
          { port: 80, name: "b" },
        ],
      ],
      sessionAffinity: [_, "None", "ClientIP"],
      selector: [_, { a: "1" }, { a: "1", b: "2" }],
    },
    build: ({ type, ...spec }) => ({ apiVersion: "v1", kind: "Service", spec: { ...type, ...spec } }),
  },
  configmap: {
    fields: {
      data: [_, null, {}, { a: "1" }, { a: "", b: "2" }, { a: null, b: "2" }],
      labels: [_, null, { a: "1" }, { b: "2" }, { a: null }],
    },
    build: ({ data, labels }) => ({ apiVersion: "v1", kind: "ConfigMap", metadata: { labels }, data }),
  },
  poddisruptionbudget: {
    fields: { limit: [{ minAvailable: 1 }, { maxUnavailable: "50%" }, { minAvailable: null, maxUnavailable: 1 }] },
    build: ({ limit }) => ({ apiVersion: "policy/v1", kind: "PodDisruptionBudget", spec: limit }),
  },
  [`things.${GROUP}`]: {
    fields: {
      map: [_, null, {}, { a: 1 }, { a: null, b: { c: 2 } }],
      text: [_, null, "a"],
      list: [_, null, [], [env("A", "1"), env("A", "2")], [env("B"), env("A", "2")]],
    },
    build: (spec) => ({ apiVersion: `${GROUP}/v1`, kind: "Thing", spec }),
  },
};

/** Without what differs between any two objects, and each tool's own annotations. */
function content({ metadata: { labels, annotations = {} }, status: _, ...rest }) {
  const own = Object.entries(annotations).filter(
    ([key]) => !/^(pulumi-localcluster|.*kubernetes.io|deprecated.*)\//.test(key),
  );
  const isAllocated = (key: string) => /^(clusterIPs?|nodePort|healthCheckNodePort)$/.test(key);
  return JSON.parse(JSON.stringify({ labels, own, ...rest }, (key, value) => (isAllocated(key) ? "allocated" : value)));
}

describe("an addon's edits", () => {
  let server;
  before(async function () {
    server = await sharedApiServer(this);
    const crd = definition(GROUP);
    const object = (properties: object) => ({ type: "object", properties });
    const [number, text] = [{ type: "integer" }, { type: "string" }];
    const list = { type: "array", items: object({ name: text, value: { ...text, default: "none" } }) };
    const map = object({ a: number, b: object({ c: number }) });
    crd.spec.versions[0].schema.openAPIV3Schema = object({ spec: object({ map, text, list }) });
    await server.kubectl(["apply", "-f", "-"], JSON.stringify(crd));
    await server.kubectl(["wait", "--for=condition=Established", `crd/things.${GROUP}`]);
  });

  async function pair(name: string) {
    const [addon, theirs] = [new PreviewedAddon(server, `${name}-ours`), `${name}-kubectl`];
    await server.kubectl(["create", "namespace", theirs]);
    async function stored() {
      const { items } = JSON.parse(await server.kubectl(["get", Object.keys(KINDS).join(), "-A", "--output=json"]));
      const within = (namespace: string) =>
        Object.fromEntries(
          items
            .filter(({ metadata }) => metadata.namespace === namespace)
            .map((one) => [one.metadata.name, content(one)]),
        );
      return [within(addon.name), within(theirs)];
    }
    async function ours(objs: object[]) {
      expect(await addon.preview(objs), "the preview").to.equal("");
      await addon.apply(objs);
      const { objects } = addon.addon.outs;
      await addon.refresh();
      expect(addon.addon.outs.objects, "after a refresh").to.deep.equal(objects);
      expect(await addon.apply(objs)).to.equal("same");
    }
    const kubectl = (items: object[], verb = "apply") =>
      server.kubectl([verb, "-n", theirs, "-f", "-"], items.map((item) => JSON.stringify(item)).join("\n"));
    return { ours, kubectl, stored };
  }

  it(`store what kubectl apply stores, and are quiet afterwards (seed ${SEED})`, async () => {
    const { ours, kubectl, stored } = await pair("edits");
    const histories = Object.entries(KINDS).flatMap(([kind, { fields, build }], offset) => {
      const choices = Object.entries(fields).map(([name, values]) => [name, fc.constantFrom(...values)]);
      const versions = fc.array(fc.record(Object.fromEntries(choices)), { minLength: ROUNDS, maxLength: ROUNDS });
      return fc
        .sample(fc.noBias(versions), { seed: SEED * 100 + offset, numRuns: OBJECTS_OF_EACH_KIND })
        .map((all, index) =>
          all
            .map(build)
            .map((one) => ({ ...one, metadata: { ...one.metadata, name: `${kind.split(".")[0]}-${index}` } })),
        );
    });
    // What kubectl has refused once is no longer compared, though we still have to take it.
    const refused = new Set<string>();
    for (let round = 0; round < ROUNDS; round++) {
      const objs = histories.map((versions) => versions[round]);
      const [errors] = await Promise.all([kubectl(objs).then(() => "", String), ours(objs)]);
      for (const [, name] of errors.matchAll(/"([a-z]+-\d)"/g)) refused.add(name);
      const [found, expected] = await stored();
      for (const versions of histories.filter(([{ metadata }]) => !refused.has(metadata.name))) {
        const { name } = versions[0].metadata;
        const edit = JSON.stringify(versions.slice(Math.max(0, round - 1), round + 1));
        expect(found[name], edit).to.deep.equal(expected[name]);
      }
    }
    expect(refused.size).to.be.at.most(OBJECTS_OF_EACH_KIND * 2);
  });

  // `kubectl apply` stores such lists, but mangles them in an edit. `kubectl replace` stores what was meant.
  it("store an item that is listed twice, or has no key, as kubectl does", async () => {
    const { ours, kubectl, stored } = await pair("twice");
    const port = (name: string) => ({ containerPort: 80, name });
    const steps = [
      [{ env: [env("A", "1"), env("B", "$(A)"), env("A", "2")], ports: [port("a"), port("b")] }],
      [{ env: [env("A", "1"), env("A", "3")], ports: [port("a"), port("b")], args: ["a"] }],
      [{ env: [env("A", "3")], ports: [port("b")] }],
      [{ env: [env("A", "4")] }],
      [
        { env: [env("A", "4"), fromField] },
        { hostAliases: ["a", "b"].map((name) => ({ ip: "192.0.2.1", hostnames: [name] })) },
      ],
      [{}, { imagePullSecrets: [{ name: "a" }, { name: "a" }, {}] }],
      [{}],
    ];
    for (const [index, [container, pod]] of steps.entries()) {
      const object = {
        ...workload("Deployment", { replicas: 0, image: "app:1", ...container }),
        metadata: { name: "web" },
      };
      Object.assign(object.spec.template.spec, pod);
      await Promise.all([kubectl([object], index === 0 ? "apply" : "replace"), ours([object])]);
      const [found, expected] = await stored();
      expect(found.web, `step ${index}`).to.deep.equal(expected.web);
    }
  });
});
