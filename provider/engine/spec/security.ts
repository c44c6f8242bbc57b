import { z } from "zod";
import { isRecord } from "../base/unknown.js";
import { property, section, switchable } from "./properties.js";
import { flag, integer, setOf, text, textOrPath } from "./scalars.js";

const change = "rolling";
const line = text.regex(/^[^\n\r\0]+$/, "must be one line of text.");

const staticToken = section({
  token: text.regex(/^[\x21-\x7e]+$/, "must be printable ASCII with no spaces."),
  user: line,
  uid: line.optional(),
  groups: setOf(line.regex(/^[^,]+$/, "must hold no comma.")).default([]),
});

const staticTokens = z
  .array(staticToken, "must be a list of { token, user }.")
  .refine((all) => new Set(all.map(({ token }) => token)).size === all.length, "lists the same token twice.")
  .transform((all) => all.toSorted((a, b) => (a.token < b.token ? -1 : 1)));

const oidc = section({
  issuerUrl: text.regex(/^https:\/\/[^\s?#]+$/, "must be an https URL with no query."),
  clientId: line,
  usernameClaim: line.optional(),
  usernamePrefix: line.optional(),
  groupsClaim: line.optional(),
  groupsPrefix: line.optional(),
  ca: textOrPath.optional(),
});

const webhook = section({ kubeconfig: textOrPath, cacheSeconds: integer(0, 86_400).optional() });

const auditLog = section({
  policy: z
    .union([textOrPath, z.custom<object>(isRecord)], "must be a Policy: the object, its YAML, or a path.")
    .optional(),
  maxSizeMb: integer(1, 100_000).default(100),
  maxBackups: integer(1, 1000).default(3),
  maxAgeDays: integer(1, 36_500).default(30),
});

export const securitySchema = section({
  certificateAuthority: property(switchable(section({ cert: textOrPath, key: textOrPath })), {
    about: "`{ cert, key }` of the cluster's CA. For an intermediate CA, `cert` must include the chain up to the root.",
    default: "a new one",
    change: "replaces",
  }),
  staticTokens: property(staticTokens.default([]), {
    about: "`{ token, user, uid, groups }` for each bearer token.",
    change,
  }),
  oidc: property(switchable(oidc), {
    about:
      "OpenID Connect authentication: `{ issuerUrl, clientId, usernameClaim, usernamePrefix, groupsClaim, groupsPrefix, ca }`.",
    change,
  }),
  authenticationWebhook: property(switchable(webhook), {
    about: "A webhook that checks the tokens that the API server does not know: `{ kubeconfig, cacheSeconds }`.",
    change,
  }),
  authorizationWebhook: property(switchable(webhook), {
    about: "A webhook that decides on the requests that RBAC does not allow: `{ kubeconfig, cacheSeconds }`.",
    change,
  }),
  imagePolicyWebhook: property(switchable(section({ kubeconfig: textOrPath, defaultAllow: flag.default(false) })), {
    about: "A webhook that allows or denies each new pod's images: `{ kubeconfig, defaultAllow }`.",
    change,
  }),
  auditLog: property(switchable(auditLog), {
    about: "Turns on the API server's audit log: `true`, or `{ policy, maxSizeMb, maxBackups, maxAgeDays }`.",
    change,
  }),
  encryptSecrets: property(flag.default(false), {
    about: "Encrypts Secrets in etcd, including existing ones.",
    change,
  }),
});

export type SecuritySpec = z.output<typeof securitySchema>;
