import type { z } from "zod";
import { setOf, text } from "./scalars.js";

const REGISTRY = /(?:[a-zA-Z0-9][a-zA-Z0-9.-]*|\[[0-9a-fA-F:]+\])(?::\d+)?/.source;
const NAME_PART = /[a-z0-9]+(?:(?:\.|__?|-+)[a-z0-9]+)*/.source;
const TAG_AND_DIGEST = /(?::\w[\w.-]{0,127})?(?:@[a-z0-9]+:[0-9a-f]{32,})?/.source;

export const imageReference: z.ZodString = text.regex(
  new RegExp(`^(?:${REGISTRY}/)?${NAME_PART}(?:/${NAME_PART})*${TAG_AND_DIGEST}$`),
  { error: 'must name an image, such as "registry.example.com/team/name:v1.2.3".' },
);

export const isArchive = (source: string): boolean => /^([./\\~]|[A-Za-z]:[\\/])|\.(tar|tar\.gz|tgz)$/i.test(source);

/** The name by which a container runtime knows an image: `app` is `docker.io/library/app:latest`. */
export function fullImageName(reference: string): string {
  const [first = "", ...rest] = reference.split("/");
  const hasRegistry = rest.length > 0 && /[.:A-Z]|^localhost$/.test(first);
  const [registry, path] = hasRegistry
    ? [first.replace(/^index\.(?=docker\.io$)/, ""), rest]
    : ["docker.io", [first, ...rest]];
  const name = [registry, ...(registry === "docker.io" && path.length === 1 ? ["library"] : []), ...path].join("/");
  return path.at(-1)?.includes(":") ? name : `${name}:latest`;
}

export const registryUrl = (host: string): string => `https://${host === "docker.io" ? "registry-1.docker.io" : host}`;

const isTagged = (source: string): boolean =>
  imageReference.safeParse(source).success && !/@|^(sha256:)?[0-9a-f]{64}$/.test(source);

export const imageSource: z.ZodType<string> = text.refine(
  (source) => isArchive(source) || isTagged(source),
  'must be an image\'s name and tag, such as "app:dev", or an archive\'s path, such as "./app.tar".',
);

export const images: z.ZodType<string[]> = setOf(imageSource);
