import { isIP } from "node:net";
import type { z } from "zod";
import { section } from "../../spec/properties.js";
import { flag, isDnsName, oneOf, text } from "../../spec/scalars.js";
import type { Manifest } from "../manifest.js";
import { type CatalogEntry, catalogEntry, extraArgsValue, imageValue, value } from "./entry.js";
import { GATEWAY_KINDS, gatewayDefinitions } from "./gateway-api/definitions.js";
import { GATEWAY_GROUP } from "./gateway-api/schema.js";
import { accountWith, allow, FOLLOW } from "./rbac.js";
import {
  type App,
  clusterMetadataOf,
  daemonSet,
  metadataOf,
  namespace,
  port,
  probes,
  service,
  unprivileged,
} from "./workloads.js";

const app: App = { name: "traefik", namespace: "traefik" };

// Traefik pairs a Gateway's listener with the entry point on the same port, so these are the ports that users write.
const WEB = { name: "web", port: 80 };
const ENTRY_POINTS = [WEB, { name: "websecure", port: 443 }];
/** Traefik keeps routes off the entry point of this name, and answers pings there. */
const INTERNAL = port("traefik", 8080);
const FROM_SERVICE = "service";

const statusAddress = text.refine((address) => isDnsName(address) || isIP(address) !== 0, {
  error: `must be a host name in lower case, an IP address, or "${FROM_SERVICE}".`,
});

const values = section({
  // 3.8 waits for TCPRoute and ListenerSet, which the bundled CRDs lack.
  image: imageValue("docker.io/library/traefik:v3.7.11"),
  hostPorts: value(
    flag.default(true),
    "Answer on ports 80 and 443 of every node, as well as through the LoadBalancer Service.",
  ),
  defaultClass: value(flag.default(true), "Make `traefik` the cluster's default IngressClass."),
  gatewayApi: value(
    oneOf(["bundled", "external", "none"]).default("bundled"),
    "Whose CRDs serve Gateway API: the addon's, those that you install, or none, for Ingress only.",
  ),
  statusAddress: value(
    statusAddress.default("localhost"),
    `The host name or IP address in the status of Ingresses and Gateways; \`${FROM_SERVICE}\` copies the Service's.`,
  ),
  accessLog: value(flag.default(false), "Log every request."),
  extraArgs: extraArgsValue,
});
type Values = z.output<typeof values>;

const addressFlag = (address: string): string => `${isIP(address) ? "ip" : "hostname"}=${address}`;

function ingressFlags(address: string): string[] {
  const source = address === FROM_SERVICE ? `publishedService=${app.namespace}/${app.name}` : addressFlag(address);
  return [
    // As Ingress specifies it, the prefix /api does not match /apiary.
    "strictPrefixMatching=true",
    // A Service with no ready pod is a 503, and not a 404 that looks like a wrong rule.
    "allowEmptyServices=true",
    `ingressEndpoint.${source}`,
  ].map((setting) => `--providers.kubernetesIngress.${setting}`);
}

function gatewayFlags(address: string): string[] {
  const source =
    address === FROM_SERVICE
      ? [`service.namespace=${app.namespace}`, `service.name=${app.name}`]
      : [addressFlag(address)];
  return source.map((setting) => `--providers.kubernetesGateway.statusAddress.${setting}`);
}

function flagsOf({ gatewayApi, statusAddress, accessLog, extraArgs }: Values): string[] {
  return [
    "--global.checkNewVersion=false",
    "--global.sendAnonymousUsage=false",
    ...ENTRY_POINTS.map(({ name, port }) => `--entryPoints.${name}.address=:${port}`),
    "--entryPoints.websecure.http.tls=true",
    `--entryPoints.${INTERNAL.name}.address=:${INTERNAL.containerPort}`,
    "--ping=true",
    "--log.level=INFO",
    ...(accessLog ? ["--accessLog=true"] : []),
    ...ingressFlags(statusAddress),
    ...(gatewayApi === "none" ? [] : gatewayFlags(statusAddress)),
    ...extraArgs,
  ];
}

const INGRESS_RIGHTS = [
  allow(FOLLOW, "", ["nodes", "secrets", "services"]),
  allow(FOLLOW, "discovery.k8s.io", ["endpointslices"]),
  allow(FOLLOW, "networking.k8s.io", ["ingressclasses", "ingresses"]),
  allow(["update"], "networking.k8s.io", ["ingresses/status"]),
];

const gatewayResources = GATEWAY_KINDS.map(({ plural }) => plural);
const gatewayStatuses = GATEWAY_KINDS.filter((kind) => !kind.withoutStatus).map(({ plural }) => `${plural}/status`);

const GATEWAY_RIGHTS = [
  allow(FOLLOW, "", ["configmaps", "namespaces"]),
  allow(FOLLOW, GATEWAY_GROUP, gatewayResources),
  allow(["update"], GATEWAY_GROUP, gatewayStatuses),
];

function ingressClass(isDefault: boolean): Manifest {
  const annotations = { "ingressclass.kubernetes.io/is-default-class": String(isDefault) };
  return {
    apiVersion: "networking.k8s.io/v1",
    kind: "IngressClass",
    metadata: { ...clusterMetadataOf(app), annotations },
    spec: { controller: "traefik.io/ingress-controller" },
  };
}

function gateway(): Manifest[] {
  const apiVersion = `${GATEWAY_GROUP}/v1`;
  const listener = { ...WEB, protocol: "HTTP", allowedRoutes: { namespaces: { from: "All" } } };
  return [
    {
      apiVersion,
      kind: "GatewayClass",
      metadata: clusterMetadataOf(app),
      spec: { controllerName: "traefik.io/gateway-controller" },
    },
    {
      apiVersion,
      kind: "Gateway",
      metadata: metadataOf(app),
      spec: { gatewayClassName: app.name, listeners: [listener] },
    },
  ];
}

/** On every node, so that any node's address answers, with or without a load balancer. */
function proxy(settings: Values): Manifest {
  const published = ENTRY_POINTS.map((entry) => ({
    ...port(entry.name, entry.port),
    ...(settings.hostPorts && { hostPort: entry.port }),
  }));
  return daemonSet(app, {
    // Lets an ordinary user bind 80 and 443, in the pod's own network only.
    securityContext: { sysctls: [{ name: "net.ipv4.ip_unprivileged_port_start", value: "0" }] },
    container: {
      image: settings.image,
      command: ["traefik"],
      args: flagsOf(settings),
      ports: [...published, INTERNAL],
      resources: { requests: { cpu: "20m", memory: "64Mi" } },
      securityContext: unprivileged(65532),
      ...probes({ path: "/ping", port: INTERNAL.name }),
    },
  });
}

export const ingress: CatalogEntry = catalogEntry({
  about: "Traefik, serving Ingress and Gateway API on ports 80 and 443.",
  values,
  objects: (settings) => {
    const withGateway = settings.gatewayApi !== "none";
    return [
      namespace(app, settings.hostPorts ? "privileged" : "restricted"),
      ...(settings.gatewayApi === "bundled" ? gatewayDefinitions() : []),
      ...accountWith(app, withGateway ? [...INGRESS_RIGHTS, ...GATEWAY_RIGHTS] : INGRESS_RIGHTS),
      ingressClass(settings.defaultClass),
      service(app, ENTRY_POINTS, "LoadBalancer"),
      proxy(settings),
      ...(withGateway ? gateway() : []),
    ];
  },
});
