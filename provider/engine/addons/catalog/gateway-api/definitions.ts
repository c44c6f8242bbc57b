// The kinds of Gateway API 1.5 that Traefik watches: it serves no route until all of them exist.
// Fields, defaults and stored versions are those of the standard channel, so its own CRDs can take over.

import type { Manifest } from "../../manifest.js";
import { backendTlsPolicySpec, gatewayClassSpec, gatewaySpec, referenceGrantSpec } from "./gateways.js";
import { grpcRouteSpec, httpRouteSpec, tlsRouteSpec } from "./routes.js";
import { GATEWAY_GROUP, object, type Schema } from "./schema.js";

interface Kind {
  readonly kind: string;
  readonly plural: string;
  readonly spec: Schema;
  /** The first is the one that is stored. */
  readonly versions: readonly string[];
  readonly shortName?: string;
  readonly clusterWide?: boolean;
  readonly withoutStatus?: boolean;
  /** What `kubectl get` shows, as JSONPath by heading. */
  readonly columns?: Readonly<Record<string, string>>;
}

const condition = (type: string): string => `.status.conditions[?(@.type=="${type}")].status`;
const ROUTE_COLUMNS = { Hostnames: ".spec.hostnames" };

export const GATEWAY_KINDS: readonly Kind[] = [
  {
    kind: "GatewayClass",
    plural: "gatewayclasses",
    spec: gatewayClassSpec,
    versions: ["v1", "v1beta1"],
    shortName: "gc",
    clusterWide: true,
    columns: { Controller: ".spec.controllerName", Accepted: condition("Accepted") },
  },
  {
    kind: "Gateway",
    plural: "gateways",
    spec: gatewaySpec,
    versions: ["v1", "v1beta1"],
    shortName: "gtw",
    columns: {
      Class: ".spec.gatewayClassName",
      Address: ".status.addresses[*].value",
      Programmed: condition("Programmed"),
    },
  },
  { kind: "HTTPRoute", plural: "httproutes", spec: httpRouteSpec, versions: ["v1", "v1beta1"], columns: ROUTE_COLUMNS },
  { kind: "GRPCRoute", plural: "grpcroutes", spec: grpcRouteSpec, versions: ["v1"], columns: ROUTE_COLUMNS },
  { kind: "TLSRoute", plural: "tlsroutes", spec: tlsRouteSpec, versions: ["v1"], columns: ROUTE_COLUMNS },
  {
    kind: "BackendTLSPolicy",
    plural: "backendtlspolicies",
    spec: backendTlsPolicySpec,
    versions: ["v1"],
    shortName: "btlspolicy",
  },
  {
    kind: "ReferenceGrant",
    plural: "referencegrants",
    spec: referenceGrantSpec,
    versions: ["v1beta1", "v1"],
    shortName: "refgrant",
    withoutStatus: true,
  },
];

/** Only controllers write a status, and they have its types. */
const status: Schema = { type: "object", "x-kubernetes-preserve-unknown-fields": true };

function versionsOf({ spec, versions, withoutStatus, columns = {} }: Kind): object[] {
  return versions.map((name, index) => ({
    name,
    served: true,
    storage: index === 0,
    schema: { openAPIV3Schema: object({ spec }, withoutStatus ? {} : { status }) },
    ...(!withoutStatus && { subresources: { status: {} } }),
    additionalPrinterColumns: [
      ...Object.entries(columns).map(([heading, jsonPath]) => ({ name: heading, type: "string", jsonPath })),
      { name: "Age", type: "date", jsonPath: ".metadata.creationTimestamp" },
    ],
  }));
}

function definitionOf(definition: Kind): Manifest {
  const { kind, plural, shortName, clusterWide } = definition;
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: {
      name: `${plural}.${GATEWAY_GROUP}`,
      // The API server wants every CRD under k8s.io to say whether Kubernetes' reviewers approved it.
      annotations: { "api-approved.kubernetes.io": "unapproved, a compact form written for pulumi-localcluster" },
    },
    spec: {
      group: GATEWAY_GROUP,
      scope: clusterWide ? "Cluster" : "Namespaced",
      names: { kind, plural, categories: ["gateway-api"], ...(shortName && { shortNames: [shortName] }) },
      versions: versionsOf(definition),
    },
  };
}

export const gatewayDefinitions = (): Manifest[] => GATEWAY_KINDS.map(definitionOf);
