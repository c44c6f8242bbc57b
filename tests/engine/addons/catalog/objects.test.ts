import { expect } from "chai";
import { CATALOG } from "../../../../provider/engine/addons/catalog/index.js";
import type { Manifest } from "../../../../provider/engine/addons/manifest.js";
import { type ApiServer, startApiServer } from "../../../support/api-server.js";
import { eventually, waitOptions } from "../../../support/waiting.js";
import { OTHER_VALUES } from "./other-values.js";
import { apply, install, render, workloadOf } from "./rendered.js";

describe("the catalog on a real API server", () => {
  // Its own, since an APIService with no pod behind it keeps every namespace of a server from being deleted.
  let server: ApiServer;
  const { signal } = waitOptions();
  const all = Object.keys(CATALOG).flatMap((name) => render(name));

  async function post<T>(path: string, body: object) {
    return JSON.parse(await server.client.send("POST", path, { signal, body })) as T;
  }

  /** Admission sees a pod, and not its template: Pod Security, the priority class, the account. */
  async function admitPodOf(objects: Manifest[]) {
    const { metadata, spec } = workloadOf(objects);
    const pod = { metadata: { name: metadata.name }, spec: spec.template.spec };
    await post(`/api/v1/namespaces/${metadata.namespace}/pods?dryRun=All`, pod);
  }

  async function may(account: string, verb: string, resource: string, group = "") {
    const [name, subresource] = resource.split("/");
    const spec = {
      user: `system:serviceaccount:${account}`,
      resourceAttributes: { verb, group, resource: name, subresource },
    };
    const review = await post<{ status: { allowed: boolean } }>("/apis/authorization.k8s.io/v1/subjectaccessreviews", {
      spec,
    });
    return review.status.allowed;
  }

  before(async function () {
    server = await startApiServer(this);
    await install(server, all);
  });
  after(() => server?.stop());

  it("stores every object where it says, and no two addons share one", async () => {
    const list = JSON.stringify({ apiVersion: "v1", kind: "List", items: all });
    const stored: Manifest[] = JSON.parse(await server.kubectl(["get", "-o=json", "-f", "-"], list)).items;
    const keys = (objects: Manifest[]) =>
      objects.map(({ kind, metadata }) => `${kind} ${metadata.namespace} ${metadata.name}`);
    expect(keys(stored)).to.deep.equal([...new Set(keys(all))]);
  });

  it("binds only roles that exist", async () => {
    const bindings = all.filter(({ kind }) => kind.endsWith("RoleBinding"));
    expect(bindings).not.to.be.empty;
    for (const { metadata, roleRef } of bindings) {
      const { kind, name } = roleRef as { kind: string; name: string };
      const collection = kind === "Role" ? `namespaces/${metadata.namespace}/roles` : "clusterroles";
      expect(await server.client.find(`/apis/rbac.authorization.k8s.io/v1/${collection}/${name}`, signal), name).to
        .exist;
    }
  });

  it("admits every addon's pod", async () => {
    for (const name of Object.keys(CATALOG)) await admitPodOf(render(name));
  });

  it("gives the node agents their rights, and no sight of Secrets", async () => {
    const rights = [
      ["kube-system:metrics-server", "get", "nodes/metrics"],
      ["kube-system:metrics-server", "create", "subjectaccessreviews", "authorization.k8s.io"],
      ["kube-system:kube-network-policies", "watch", "networkpolicies", "networking.k8s.io"],
      ["kube-system:node-problem-detector", "patch", "nodes/status"],
    ] as const;
    for (const [account, verb, resource, group] of rights) {
      await eventually(
        true,
        () => may(account, verb, resource, group),
        () => `${account} ${resource}`,
      );
      expect(await may(account, "list", "secrets"), account).to.equal(false);
    }
  });

  describe("with every value changed", () => {
    before(async () => {
      const runtimeClass = {
        apiVersion: "node.k8s.io/v1",
        kind: "RuntimeClass",
        metadata: { name: "nvidia" },
        handler: "nvidia",
      };
      await apply(server, [runtimeClass, ...Object.keys(CATALOG).flatMap((name) => render(name, OTHER_VALUES[name]))]);
    });

    it("takes the edit in place, and still admits every pod", async () => {
      for (const name of Object.keys(CATALOG)) await admitPodOf(render(name, OTHER_VALUES[name]));
    });

    it("gives the dashboard's role to whoever signs in, and never to its pod", async () => {
      const { serviceAccountName } = workloadOf(render("dashboard", OTHER_VALUES.dashboard)).spec.template.spec;
      await eventually(true, () => may("headlamp:headlamp-user", "delete", "nodes"));
      expect(await may(`headlamp:${serviceAccountName}`, "list", "pods")).to.equal(false);
    });
  });

  describe("the bundled Gateway API CRDs", () => {
    const store = (spec: object) =>
      post<{ spec: object }>(
        "/apis/gateway.networking.k8s.io/v1/namespaces/default/httproutes?dryRun=All&fieldValidation=Strict",
        {
          apiVersion: "gateway.networking.k8s.io/v1",
          kind: "HTTPRoute",
          metadata: { name: "app" },
          spec,
        },
      );

    it("fill in the standard's defaults", async () => {
      const { spec } = await store({
        parentRefs: [{ name: "edge" }],
        rules: [{ backendRefs: [{ name: "app", port: 80 }] }],
      });
      expect(spec).to.deep.equal({
        parentRefs: [{ group: "gateway.networking.k8s.io", kind: "Gateway", name: "edge" }],
        rules: [
          {
            matches: [{ path: { type: "PathPrefix", value: "/" } }],
            backendRefs: [{ group: "", kind: "Service", name: "app", port: 80, weight: 1 }],
          },
        ],
      });
    });

    const mistakes: [string, object, string][] = [
      ["a misspelt field", { backendRef: [] }, 'unknown field "spec.rules[0].backendRef"'],
      ["a port that is no number", { backendRefs: [{ name: "app", port: "http" }] }, "must be of type integer"],
      [
        "a filter without its settings",
        { filters: [{ type: "URLRewrite" }] },
        "urlRewrite and type URLRewrite go together",
      ],
    ];
    for (const [mistake, rule, message] of mistakes) {
      it(`refuse ${mistake}`, async () => {
        expect(await store({ rules: [rule] }).then(() => "accepted", String)).to.include(message);
      });
    }
  });
});
