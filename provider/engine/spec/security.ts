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
  .refine((all) => new Set(all.map(({ token }) => token)).size === all.length, "has one token twice.")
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
    about: "`{ cert, key }` of the cluster's CA. `cert` goes on with its chain, up to the root.",
    default: "a new one",
    change: "replaces",
  }),
  staticTokens: property(staticTokens.default([]), {
    about: "`{ token, user, uid, groups }` for each bearer token.",
    change,
  }),
  oidc: property(switchable(oidc), {
    about: "`{ issuerUrl, clientId, usernameClaim, usernamePrefix, groupsClaim, groupsPrefix, ca }`.",
    change,
  }),
  authenticationWebhook: property(switchable(webhook), {
    about: "`{ kubeconfig, cacheSeconds }`. It is asked about unknown tokens.",
    change,
  }),
  authorizationWebhook: property(switchable(webhook), {
    about: "`{ kubeconfig, cacheSeconds }`. It is asked about what RBAC does not allow.",
    change,
  }),
  imagePolicyWebhook: property(switchable(section({ kubeconfig: textOrPath, defaultAllow: flag.default(false) })), {
    about: "`{ kubeconfig, defaultAllow }`. It is asked about every new pod's images.",
    change,
  }),
  auditLog: property(switchable(auditLog), {
    about: "`true`, or `{ policy, maxSizeMb, maxBackups, maxAgeDays }`.",
    change,
  }),
  encryptSecrets: property(flag.default(false), { about: "Encrypts Secrets in etcd, those that exist too.", change }),
});

export type SecuritySpec = z.output<typeof securitySchema>;
