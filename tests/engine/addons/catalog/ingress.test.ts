import { once } from "node:events";
import { createServer, get as getHttp, type IncomingMessage, type Server } from "node:http";
import { get as getHttps } from "node:https";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { expect } from "chai";
import { valueAt } from "../../../../provider/engine/base/unknown.js";
import { type ApiServer, startApiServer } from "../../../support/api-server.js";
import { needProgram } from "../../../support/programs.js";
import { eventually, waitOptions } from "../../../support/waiting.js";
import { apply, containerOf, install, render } from "./rendered.js";
import { startTraefik, type Traefik } from "./traefik.js";

const GATEWAY_API = "gateway.networking.k8s.io/v1";
const GATEWAY = `/apis/${GATEWAY_API}/namespaces/traefik/gateways/traefik`;
const INGRESS = "/apis/networking.k8s.io/v1/namespaces/default/ingresses/app";
const metadata = { name: "app", namespace: "default" };

/** A Service in front of a port of this machine. Only a slice of names, not one of addresses, may hold loopback. */
const serviceFor = (port: number) => [
  { apiVersion: "v1", kind: "Service", metadata, spec: { ports: [{ name: "http", port: 80 }] } },
  {
    apiVersion: "discovery.k8s.io/v1",
    kind: "EndpointSlice",
    metadata: { ...metadata, labels: { "kubernetes.io/service-name": "app" } },
    addressType: "FQDN",
    ports: [{ name: "http", port }],
    endpoints: [{ addresses: ["127.0.0.1"], conditions: { ready: true } }],
  },
];

const backend = { service: { name: "app", port: { number: 80 } } };
const ingress = {
  apiVersion: "networking.k8s.io/v1",
  kind: "Ingress",
  metadata,
  spec: { rules: [{ host: "ingress.localhost", http: { paths: [{ path: "/api", pathType: "Prefix", backend }] } }] },
};

const backendRefs = [{ name: "app", port: 80 }];
const route = {
  apiVersion: GATEWAY_API,
  kind: "HTTPRoute",
  metadata,
  spec: {
    parentRefs: [{ name: "traefik", namespace: "traefik" }],
    hostnames: ["route.localhost"],
    rules: [
      { backendRefs },
      {
        matches: [{ path: { value: "/old" } }],
        filters: [
          { type: "URLRewrite", urlRewrite: { path: { type: "ReplacePrefixMatch", replacePrefixMatch: "/new" } } },
        ],
        backendRefs,
      },
    ],
  },
};

describe("the ingress addon, run by the real Traefik", () => {
  let program: string;
  let server: ApiServer;
  let app: Server;
  let traefik: Traefik;
  const { signal } = waitOptions();

  async function fetchFrom(entryPoint: keyof Traefik["ports"], host: string, path: string) {
    const options = { host: "127.0.0.1", port: traefik.ports[entryPoint], path, headers: { host }, agent: false };
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      // With no certificate in the Ingress, Traefik signs one for itself.
      const call = entryPoint === "websecure" ? getHttps({ ...options, rejectUnauthorized: false }) : getHttp(options);
      call.on("response", resolve).on("error", reject);
    });
    return `${response.statusCode} ${(await text(response)).trim()}`;
  }

  const until = (desired: unknown, read: () => Promise<unknown>) => eventually(desired, read, traefik.log);

  const field =
    (path: string, ...keys: PropertyKey[]) =>
    async () =>
      valueAt(await server.client.get(path, signal), keys);

  function runWith(values: object, objects: object[]) {
    before(async () => {
      await install(server, render("ingress", values));
      await apply(server, objects);
      traefik = await startTraefik(program, server, values);
    });
    after(() => traefik?.stop());
  }

  function itLacksNoRight() {
    it("lacks no right and no kind", () => {
      expect(traefik.log()).to.include("Traefik version 3.7.1");
      expect(traefik.log()).not.to.match(/forbidden|failed to (watch|list)/i);
    });
  }

  before(async function () {
    program = needProgram(this, "traefik", "images");
    server = await startApiServer(this);
    app = createServer((request, response) => response.end(`app got ${request.url}`)).listen(0, "127.0.0.1");
    await once(app, "listening");
    await apply(server, serviceFor((app.address() as AddressInfo).port), "--warnings-as-errors=false");
  });
  after(async () => {
    app?.close();
    await server?.stop();
  });

  // First, while the server has never heard of Gateway API.
  describe("for Ingress only, with the address of a load balancer", () => {
    runWith({ gatewayApi: "none", statusAddress: "service", accessLog: true }, [ingress]);

    it("routes a request, and logs it", async () => {
      await until("200 app got /api/logged", () => fetchFrom("web", "ingress.localhost", "/api/logged"));
      await until(true, async () => traefik.log().includes("GET /api/logged"));
    });

    it("copies the Service's address to the Ingress", async () => {
      const status = { loadBalancer: { ingress: [{ hostname: "balancer.localhost" }] } };
      await server.client.merge("/api/v1/namespaces/traefik/services/traefik/status", { status }, signal);
      await until(status, field(INGRESS, "status"));
    });

    itLacksNoRight();
  });

  describe("as it comes", () => {
    runWith({}, [route]);

    before(async () => {
      // A listener is served by the entry point on its port, and that has moved.
      const body = [{ op: "replace", path: "/spec/listeners/0/port", value: traefik.ports.web }];
      await server.client.send("PATCH", GATEWAY, { signal, body, contentType: "application/json-patch+json" });
    });

    it("answers its probe", async () => {
      const probe = containerOf(render("ingress")).readinessProbe?.httpGet;
      await until("200 OK", () => fetchFrom(probe?.port as "traefik", "localhost", `${probe?.path}`));
    });

    it("routes HTTP and HTTPS through an Ingress that names no class", async () => {
      await until("200 app got /api/a", () => fetchFrom("web", "ingress.localhost", "/api/a"));
      await until("200 app got /api/b", () => fetchFrom("websecure", "ingress.localhost", "/api/b"));
    });

    it("is the default class", async () => {
      const create = ["create", "ingress", "other", "--rule=/=app:80", "--dry-run=server"];
      await until("traefik", () => server.kubectl([...create, "-o=jsonpath={.spec.ingressClassName}"]));
    });

    it("routes no other host, no longer word, and nothing on the probe's port", async () => {
      await until("200 app got /api", () => fetchFrom("web", "ingress.localhost", "/api"));
      expect(await fetchFrom("web", "other.localhost", "/api")).to.match(/^404/);
      expect(await fetchFrom("web", "ingress.localhost", "/apiary")).to.match(/^404/);
      expect(await fetchFrom("traefik", "ingress.localhost", "/api")).to.match(/^404/);
    });

    it("routes and rewrites through an HTTPRoute of another namespace", async () => {
      await until("200 app got /page", () => fetchFrom("web", "route.localhost", "/page"));
      await until("200 app got /new/page", () => fetchFrom("web", "route.localhost", "/old/page"));
    });

    it("writes the status that clients wait for, with no load balancer", async () => {
      await until([{ hostname: "localhost" }], field(INGRESS, "status", "loadBalancer", "ingress"));
      await until([{ type: "Hostname", value: "localhost" }], field(GATEWAY, "status", "addresses"));
      const wait = (condition: string, object: string) =>
        server.kubectl(["wait", `--for=${condition}`, "--timeout=60s", ...object.split(" ")]);
      await wait("condition=Accepted", "gatewayclass/traefik");
      await wait("condition=Programmed", "--namespace=traefik gateway/traefik");
      await wait('jsonpath={.status.parents[0].conditions[?(@.type=="Accepted")].status}=True', "httproute/app");
    });

    it("reports nothing to its makers", () => {
      expect(traefik.log()).to.include("Stats collection is disabled");
      expect(traefik.log()).not.to.match(/version check is enabled/i);
    });

    itLacksNoRight();
  });

  it("leaves the CRDs out when they are the user's, and changes nothing else", () => {
    const others = render("ingress").filter(({ kind }) => kind !== "CustomResourceDefinition");
    expect(render("ingress", { gatewayApi: "external" })).to.deep.equal(others);
  });
});
