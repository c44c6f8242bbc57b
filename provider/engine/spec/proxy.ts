import { unescape as decode } from "node:querystring";
import { z } from "zod";
import { InputError } from "../base/errors.js";
import type { ProxySettings } from "../base/outbound.js";
import { isRecord } from "../base/unknown.js";
import { section } from "./properties.js";
import { flag, textOrPath } from "./scalars.js";

const NOT_A_URL = 'must be the URL of an http or https proxy, such as "http://user:password@proxy.example.com:3128".';

/** The login ends at the last "@", so that a password needs no escapes. */
function partsOf(url: string): { scheme: string; user?: string; password?: string; address: string } {
  const [, scheme = "", user, password, address = ""] =
    /^([a-z][a-z\d+.-]*:\/\/)?(?:([^:]*)(?::(.*))?@)?([^@]*)$/is.exec(url.trim()) ?? [];
  return { scheme, user, password, address };
}

const escaped = (part: string): string => part.replace(/%(?![\da-f]{2})|[^\w.~%-]/giu, percentEncoded);
const percentEncoded = (text: string): string => Buffer.from(text).toString("hex").toUpperCase().replace(/../g, "%$&");

/** In the one form that every program reads alike. The port stays as typed: programs differ on its default. */
function normalUrl(typed: string): string | undefined {
  const { scheme, user, password, address } = partsOf(typed);
  const login = user === undefined ? "" : `${escaped(user)}${password === undefined ? "" : `:${escaped(password)}`}@`;
  const url = `${scheme.toLowerCase() || "http://"}${login}${address.toLowerCase().replace(/\/$/, "")}`;
  const isPlain = /^([\w.-]+|\[[\da-f:.]+\])(:\d+)?\/?$/i.test(address) && !/\p{Cc}/u.test(typed.trim());
  return isPlain && /^https?:/.test(url) && URL.canParse(url) ? url : undefined;
}

const proxyUrl = z.string(NOT_A_URL).transform((typed, context) => {
  const url = normalUrl(typed);
  if (!url && typed.trim() !== "") context.addIssue(NOT_A_URL);
  return url;
});

const entriesIn = (list: string): string[] => [...new Set(list.toLowerCase().split(/[\s,]+/))].filter(Boolean).sort();
const isEntry = (entry: string): boolean => /^[\w.*:/[\]-]+$/.test(entry);

const noProxy = z
  .union([z.string(), z.array(z.string())], 'must be a list, such as [".example.com", "10.0.0.0/8"].')
  .transform((given) => entriesIn(`${given}`))
  .refine((entries) => entries.every(isEntry), 'must hold only host names, addresses, CIDRs or "*".');

const settings = section({ http: proxyUrl.optional(), https: proxyUrl.optional(), noProxy: noProxy.default([]) });

const proxyOf = (http: string | undefined, https: string | undefined, noProxy: string[]): ProxySettings | undefined =>
  http || https ? { ...(http && { http }), ...(https && { https }), noProxy } : undefined;

export const proxySchema: z.ZodType<ProxySettings | false | undefined> = z
  .unknown()
  .optional()
  .transform((value, context) => {
    if (value === undefined || value === null) return undefined;
    const on = flag.safeParse(value).data;
    if (on === false) return false;
    const result = isRecord(value)
      ? settings.transform(({ http, https, noProxy }) => proxyOf(http, https, noProxy)).safeParse(value)
      : proxyUrl.transform((url) => proxyOf(url, url, [])).safeParse(on ? "" : value);
    for (const issue of result.error?.issues ?? []) context.addIssue(issue as never);
    if (result.success && !result.data) {
      context.addIssue(
        "must be a URL, an object with http or https, or false. Leave it out to use http_proxy and https_proxy.",
      );
    }
    return result.data;
  });

export const trustedCaCertificates: z.ZodType<string[]> = z
  .preprocess(
    (value) => (typeof value === "string" ? [value] : (value ?? [])),
    z.array(textOrPath, "must be a list of certificates in PEM, or of their paths."),
  )
  .default([]);

export function proxyInEnvironment(env: NodeJS.ProcessEnv): ProxySettings | undefined {
  const [http, https] = ["http_proxy", "https_proxy"].map((lower) => {
    const name = [lower, lower.toUpperCase()].find((each) => env[each]?.trim());
    const url = name && normalUrl(env[name] ?? "");
    if (name && !url) throw new InputError([`proxy: the variable ${name} ${NOT_A_URL} Correct it, or set proxy.`]);
    return url;
  });
  // Other programs ignore an entry that they cannot read.
  return proxyOf(http, https, entriesIn(env.no_proxy || env.NO_PROXY || "").filter(isEntry));
}

/** A login with no password is a token, and all of it is hidden. */
export function maskedUrl(url: string): string {
  const { scheme, user, password, address } = partsOf(url);
  if (user === undefined) return url;
  return `${scheme}${password === undefined ? "" : `${user}:`}***@${address}`;
}

/** As they stand in the URLs, and decoded. */
export function passwordsIn(proxy: ProxySettings | false | undefined): string[] {
  const secrets = (proxy ? [proxy.http, proxy.https] : []).flatMap((url = "") => {
    const { user, password = user } = partsOf(url);
    return password ? [password, decode(password)] : [];
  });
  return [...new Set(secrets)];
}

/** The value of Proxy-Authorization for the login in a proxy's URL. */
export function proxyAuthorization(url: string): string | undefined {
  const { user, password = "" } = partsOf(url);
  return user === undefined ? undefined : `Basic ${Buffer.from(decode(`${user}:${password}`)).toString("base64")}`;
}
