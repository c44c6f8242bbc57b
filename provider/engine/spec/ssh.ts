// Previews load this file, so it stays clear of the SSH library.
import { isIPv6 } from "node:net";
import { z } from "zod";
import { hostAndPort } from "../base/subnets.js";
import { parseNested, section } from "./properties.js";
import { portNumber, text, textOrPath } from "./scalars.js";

/** How to log in to a machine. What is left out comes from ssh_config. */
export interface SshAccess {
  host: string;
  port?: number;
  user?: string;
  /** The key's text, or its path. */
  privateKey?: string;
  privateKeyPassword?: string;
  /** For the login, and for sudo. */
  password?: string;
  agentSocketPath?: string;
  /** A public key, a line of known_hosts, or a SHA256 fingerprint. */
  hostKey?: string;
  /** A jump host. */
  proxy?: SshAccess;
}

const HOST_NAME = /^[^\s@:/[\]-][^\s@:/[\]]*$/;
const SHORT_FORM = /^(?:ssh:\/\/)?(?:([^\s:]+)@)?(?:\[(.+)\]|([^:]+))(?::(\d+))?$/;
const FINGERPRINT = /^SHA256:[A-Za-z0-9+/]{43}(?==?$)/;
const PUBLIC_KEY = /(?:^|\s)(ssh-ed25519|ssh-rsa|ecdsa-sha2-nistp\d+)\s+(AAAA[A-Za-z0-9+/]+=*)(?=\s|$)/;

const isHost = (value: string): boolean => HOST_NAME.test(value) || isIPv6(value);

/** Reads "user@host:port", in which only the host is needed. */
export function parseDestination(value: string): SshAccess | undefined {
  const [, user, bracketed, plain, port] = SHORT_FORM.exec(value) ?? [];
  const host = isIPv6(value) ? value : (bracketed ?? plain);
  if (host === undefined || !isHost(host) || (port && !portNumber.safeParse(port).success)) return undefined;
  return { host, ...(port && { port: Number(port) }), ...(user && { user }) };
}

/** The "type base64" in a line of known_hosts or of a .pub file. */
export function publicKeyIn(line: string): string | undefined {
  const [, type, blob = ""] = PUBLIC_KEY.exec(line) ?? [];
  return type && Buffer.from(blob, "base64").includes(type) ? `${type} ${blob}` : undefined;
}

const host = z
  .string('must be a host name, an IP address or an alias from ssh_config, such as "192.168.1.20".')
  .transform((value) => value.trim().replace(/^\[(.*)\]$/, "$1"))
  .refine(isHost, "must be only a host name, an IP address or an alias. Give the user and port under their own names.");

// One that was read from a file ends in a line break.
const secret = z
  .string("must be a string.")
  .transform((value) => value.replace(/\r?\n$/, ""))
  .refine((value) => !/[\r\n\0]/.test(value), "must be one line.");

const hostKey = text.transform((value, context) => {
  const isOneKey = !/^@|\n/.test(value);
  const key = isOneKey ? (FINGERPRINT.exec(value)?.[0] ?? publicKeyIn(value)) : undefined;
  if (!key) context.addIssue('must be one public key, such as "ssh-ed25519 AAAA…", or its fingerprint, "SHA256:…".');
  return key ?? z.NEVER;
});

export const sshSchema: z.ZodType<SshAccess> = z.unknown().transform((value, context) => {
  if (typeof value === "string") {
    const access = parseDestination(value.trim());
    if (!access) context.addIssue('must be "user@host:port" or { host, user, … }. Put an IPv6 address in brackets.');
    return access ?? z.NEVER;
  }
  return parseNested(longForm, value, context) ?? z.NEVER;
});

const longForm: z.ZodType<SshAccess> = section(
  {
    host,
    port: portNumber.optional(),
    user: text.regex(/^[^\n:]+$/, 'must be a user name, such as "ubuntu".').optional(),
    privateKey: textOrPath.optional(),
    privateKeyPassword: secret.optional(),
    password: secret.optional(),
    agentSocketPath: text.min(1, "must not be empty.").optional(),
    hostKey: hostKey.optional(),
    proxy: sshSchema.optional(),
  },
  { unsupported: ["dialErrorLimit", "perDialTimeout"] },
);

/** "host:port", in which the usual port is left out. */
export const addressOf = (name: string, port = 22): string => (port === 22 ? name : hostAndPort(name, port));

/** Tells machines apart, and holds no secret. */
export const machineKey = (access: SshAccess): string =>
  addressOf(access.host.toLowerCase(), access.port) + (access.proxy ? ` via ${machineKey(access.proxy)}` : "");
