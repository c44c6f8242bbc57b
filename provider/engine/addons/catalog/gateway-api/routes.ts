// The specs of routes.
import {
  boolean,
  choice,
  type Fields,
  GATEWAY_GROUP,
  integer,
  keyed,
  list,
  object,
  orElse,
  portNumber,
  reference,
  referenceTo,
  type Schema,
  string,
  union,
  usually,
} from "./schema.js";

const METHODS = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "CONNECT", "TRACE"];
const FEW = { maxItems: 16 };

const strings = list(string);
const parentRefs = list(referenceTo(GATEWAY_GROUP, "Gateway", { sectionName: string, port: portNumber }));
const backend = (optional: Fields = {}): Schema =>
  referenceTo("", "Service", { port: portNumber, weight: orElse(integer(0, 1_000_000), 1), ...optional });

const pairs = (optional: Fields = {}): Schema => keyed("name", list(object({ name: string, value: string }, optional)));
const comparison = usually("Exact", "RegularExpression");
const pairMatches = pairs({ type: comparison });

const headerChanges = object({}, { set: pairs(), add: pairs(), remove: strings });

const mirror = object(
  { backendRef: referenceTo("", "Service", { port: portNumber }) },
  { percent: integer(0, 100), fraction: object({ numerator: integer(0) }, { denominator: orElse(integer(1), 100) }) },
);

const newPath = union({
  ReplaceFullPath: ["replaceFullPath", string],
  ReplacePrefixMatch: ["replacePrefixMatch", string],
});

const redirect = object(
  {},
  {
    scheme: choice("http", "https"),
    hostname: string,
    port: portNumber,
    path: newPath,
    statusCode: { type: "integer", enum: [301, 302, 303, 307, 308], default: 302 },
  },
);

const cors = object(
  {},
  {
    allowOrigins: strings,
    allowMethods: list(choice(...METHODS, "*")),
    allowHeaders: strings,
    allowCredentials: boolean,
    exposeHeaders: strings,
    maxAge: orElse(integer(1), 5),
  },
);

// Traefik reads the field that a filter's type names without looking whether it is there.
const COMMON_FILTERS = {
  RequestHeaderModifier: ["requestHeaderModifier", headerChanges],
  ResponseHeaderModifier: ["responseHeaderModifier", headerChanges],
  RequestMirror: ["requestMirror", mirror],
  ExtensionRef: ["extensionRef", reference()],
} as const;

const httpFilter = union({
  ...COMMON_FILTERS,
  RequestRedirect: ["requestRedirect", redirect],
  URLRewrite: ["urlRewrite", object({}, { hostname: string, path: newPath })],
  CORS: ["cors", cors],
});

function rule(filter: Schema, others: Fields): Schema {
  const filters = list(filter, FEW);
  return object({}, { name: string, filters, backendRefs: list(backend({ filters }), FEW), ...others });
}

const EVERY_PATH = { type: "PathPrefix", value: "/" };

const pathMatch = object({}, { type: usually("PathPrefix", "Exact", "RegularExpression"), value: orElse(string, "/") });

const httpMatch = object(
  {},
  { path: orElse(pathMatch, EVERY_PATH), method: choice(...METHODS), headers: pairMatches, queryParams: pairMatches },
);

const httpRule = rule(httpFilter, {
  matches: orElse(list(httpMatch), [{ path: EVERY_PATH }]),
  timeouts: object({}, { request: string, backendRequest: string }),
});

export const httpRouteSpec: Schema = object(
  {},
  {
    parentRefs,
    hostnames: strings,
    rules: orElse(list(httpRule, { minItems: 1, ...FEW }), [{ matches: [{ path: EVERY_PATH }] }]),
  },
);

const grpcMatch = object(
  {},
  { method: object({}, { type: comparison, service: string, method: string }), headers: pairMatches },
);

export const grpcRouteSpec: Schema = object(
  {},
  { parentRefs, hostnames: strings, rules: list(rule(union(COMMON_FILTERS), { matches: list(grpcMatch) }), FEW) },
);

export const tlsRouteSpec: Schema = object(
  {
    hostnames: list(string, { minItems: 1 }),
    rules: list(object({ backendRefs: list(backend(), { minItems: 1 }) }, { name: string }), { minItems: 1 }),
  },
  { parentRefs },
);
