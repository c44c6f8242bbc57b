// The specs of gateways, their classes, and the policies around them.
import {
  choice,
  GATEWAY_GROUP,
  keyed,
  list,
  object,
  orElse,
  portNumber,
  reference,
  referenceTo,
  type Schema,
  string,
  stringMap,
  usually,
} from "./schema.js";

const secret = referenceTo("", "Secret");

const selector = object(
  {},
  {
    matchLabels: stringMap,
    matchExpressions: list(object({ key: string, operator: string }, { values: list(string) })),
  },
);

const namespaces = (usual: string, ...others: string[]): Schema =>
  orElse(object({}, { from: usually(usual, ...others), selector }), { from: usual });

const allowedRoutes = object(
  {},
  {
    namespaces: namespaces("Same", "All", "Selector"),
    kinds: list(object({ kind: string }, { group: orElse(string, GATEWAY_GROUP) })),
  },
);

const listener = object(
  { name: string, port: portNumber, protocol: string },
  {
    hostname: string,
    allowedRoutes: orElse(allowedRoutes, { namespaces: { from: "Same" } }),
    tls: object({}, { mode: usually("Terminate", "Passthrough"), certificateRefs: list(secret), options: stringMap }),
  },
);

const clientValidation = object(
  {},
  {
    validation: object(
      { caCertificateRefs: list(reference({ namespace: string }), { minItems: 1 }) },
      { mode: usually("AllowValidOnly", "AllowInsecureFallback") },
    ),
  },
);

const gatewayTls = object(
  {},
  {
    backend: object({}, { clientCertificateRef: secret }),
    frontend: object(
      { default: clientValidation },
      { perPort: keyed("port", list(object({ port: portNumber, tls: clientValidation }))) },
    ),
  },
);

export const gatewaySpec: Schema = object(
  { gatewayClassName: string, listeners: keyed("name", list(listener, { minItems: 1 })) },
  {
    addresses: list(object({}, { type: orElse(string, "IPAddress"), value: string })),
    allowedListeners: object({}, { namespaces: namespaces("None", "Same", "All", "Selector") }),
    infrastructure: object({}, { labels: stringMap, annotations: stringMap, parametersRef: reference() }),
    tls: gatewayTls,
  },
);

export const gatewayClassSpec: Schema = object(
  { controllerName: string },
  { description: string, parametersRef: reference({ namespace: string }) },
);

export const referenceGrantSpec: Schema = object({
  from: list(object({ group: string, kind: string, namespace: string }), { minItems: 1 }),
  to: list(object({ group: string, kind: string }, { name: string }), { minItems: 1 }),
});

export const backendTlsPolicySpec: Schema = object(
  {
    targetRefs: list(reference({ sectionName: string }), { minItems: 1 }),
    validation: object(
      { hostname: string },
      {
        caCertificateRefs: list(reference()),
        wellKnownCACertificates: string,
        subjectAltNames: list(object({ type: choice("Hostname", "URI") }, { hostname: string, uri: string })),
      },
    ),
  },
  { options: stringMap },
);
