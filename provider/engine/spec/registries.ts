import { z } from "zod";
import { fingerprint } from "../base/fingerprint.js";
import { property, section } from "./properties.js";
import { flag, setOf, text } from "./scalars.js";
import { HOST, url } from "./sources.js";

const NOT_A_HOST = 'must be a registry host, such as "docker.io" or "registry.example.com:5000".';
const MAX_CACHES = 10;

/** Also reads the spellings in Docker's own config.json. */
const hostIn = (value: string): string =>
  value
    .trim()
    .toLowerCase()
    .replace(/^https?:\/\/|\/(v[12]\/?)?$/g, "")
    .replace(/^(index|registry-1)\.docker\.io$/, "docker.io");

const host = z
  .string(NOT_A_HOST)
  .transform(hostIn)
  .pipe(z.string().regex(new RegExp(`^${HOST}$`), NOT_A_HOST));

const login = section({
  username: text.regex(/^[^:]+$/, 'must be a name with no ":".'),
  // A token that was read from a file ends in a line break.
  password: z.string("must be a string.").transform((value) => value.replace(/\r?\n$/, "")),
});

export type Login = z.output<typeof login>;

const urls = z.preprocess((value) => (typeof value === "string" ? [value] : value), z.array(url, "must be URLs."));

const cached = z.preprocess((value) => {
  const on = flag.safeParse(value).data;
  return on === undefined ? value : on ? ["docker.io"] : [];
}, setOf(host));

const change = "in place";

export const registriesSchema = section({
  mirrors: property(z.record(host, urls, "must map registry hosts to URLs.").default({}), {
    about: "Mirror URLs for each registry host. They are tried in order, before the registry itself.",
    change,
  }),
  insecure: property(setOf(host).default([]), {
    about: "Registry hosts to reach without verifying their certificate, or over plain HTTP.",
    change,
  }),
  auth: property(z.record(host, login, "must map registry hosts to { username, password }.").default({}), {
    about: "`{ username, password }` for each registry or mirror host. It is stored as a secret.",
    change,
  }),
  cache: property(cached.refine((all) => all.length <= MAX_CACHES, `must name at most ${MAX_CACHES}.`).default([]), {
    about:
      "Registries to run a pull-through cache for. The cache is kept when the cluster is deleted. `true` means `docker.io`.",
    change,
  }),
});

export type RegistriesSpec = z.output<typeof registriesSchema>;

/** Of the host that runs a pull-through cache. */
export const cacheName = (cluster: string, registry: string): string =>
  `${cluster}-cache-${fingerprint(registry).slice(0, 6)}`;
