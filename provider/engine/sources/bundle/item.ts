import { sha256Of } from "../../base/fingerprint.js";
import type { Operation } from "../../base/operation.js";
import { sourcesOf, UPSTREAM } from "../../spec/sources.js";

export interface Item {
  /** For messages. It holds no secret. */
  readonly name: string;
  /** It is stored under all of them, and found under any. */
  readonly keys: readonly string[];
}

const SITES = ["releases", "helm", "vmImages", "crio", "github", "nvidia"] as const;

/** Without the query, which may hold a token. */
export function nameOfUrl(url: string): string {
  const { origin, pathname } = new URL(url);
  return origin + pathname;
}

export const itemKnownBy = (name: string, ...identities: string[]): Item => ({ name, keys: identities.map(sha256Of) });

export function itemAt(url: string, operation: Operation): Item {
  const sources = sourcesOf(operation);
  const upstream = SITES.filter((site) => url.startsWith(`${sources[site]}/`)).map(
    (site) => UPSTREAM[site] + url.slice(sources[site].length),
  );
  return itemKnownBy(nameOfUrl(url), url, ...upstream);
}

/** `name` is an image's full name. */
export const imageItem = (name: string): Item => itemKnownBy(`the image ${name}`, `image ${name}`);
