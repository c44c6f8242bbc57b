// From text to declared objects. A large CRD whose text is as in the last run is not parsed again.
import { fingerprint, sha256Of } from "../../base/fingerprint.js";
import { CRD, type Manifest, type Manifests, manifestsOf, typeOf } from "../manifest.js";
import { kubernetesSchema, parseDocument } from "./documents.js";
import { type Declared, objectsIn } from "./objects.js";
import { hasSummary, rememberLazily, summarised } from "./schemas.js";
import { type NamedText, type RawDocument, splitWithinLimits } from "./split.js";

/** By the digest of a document's text: the fingerprints of the CRDs in it, as summarised. It is stored in states. */
export type Digests = Record<string, string[]>;

const DIGEST_LENGTH = 16;

/** Helm starts each document with the name of its file, which holds the chart's. */
const digestOf = ({ text }: RawDocument): string =>
  sha256Of(text.replace(/^---\n(# Source: .*\n)?/, "")).slice(0, DIGEST_LENGTH);

const crdsIn = (objects: Manifests): Map<string, Manifest> =>
  new Map(Object.values(objects).flatMap((one) => (typeOf(one) === CRD ? [[fingerprint(one), one] as const] : [])));

/** The documents with large CRDs that an addon's last run, or this one, has parsed. */
export class ParsedCrds {
  readonly #digests: Map<string, string[]>;
  readonly #crds: Map<string, Manifest>;
  readonly #used = new Set<string>();

  constructor(digests: Digests = {}, objects: Manifests = {}) {
    this.#digests = new Map(Object.entries(digests));
    this.#crds = crdsIn(objects);
  }

  /** The objects of a document, with summaries for their schemas. */
  objectsOf(document: RawDocument, parse: () => Declared[]): Declared[] {
    if (!document.text.includes("CustomResourceDefinition")) return parse();
    const digest = digestOf(document);
    this.#used.add(digest);
    // After a refresh, the last run's objects may not be what its text said.
    const known = this.#digests.get(digest)?.map((id) => this.#crds.get(id));
    if (known?.every((object) => object !== undefined)) {
      let full: Declared[] | undefined;
      return known.map((object, index) => {
        rememberLazily(object, () => {
          full ??= objectsIn(parseDocument(document));
          return (full[index] as Declared).object;
        });
        return { origin: document.origin, object: structuredClone(object) };
      });
    }
    const declared = parse().map((one) => ({ ...one, object: summarised(one.object) }));
    const objects = manifestsOf(declared);
    if (objects.some(hasSummary) && objects.every((object) => typeOf(object) === CRD)) {
      for (const object of objects) this.#crds.set(fingerprint(object), structuredClone(object));
      this.#digests.set(digest, objects.map(fingerprint));
    }
    return declared;
  }

  /** What the next run needs to know of the documents that gave `objects`. */
  digestsFor(objects: Manifests): Digests {
    const crds = crdsIn(objects);
    return Object.fromEntries(
      [...this.#digests].filter(([digest, ids]) => this.#used.has(digest) && ids.every((id) => crds.has(id))),
    );
  }
}

/** The objects in `texts`, which count towards the limits together. With `parsed`, large schemas are summaries. */
export function readManifests(texts: readonly NamedText[], parsed?: ParsedCrds): Declared[] {
  const [schema, totals] = [kubernetesSchema(), { objects: 0, bytes: 0 }];
  return splitWithinLimits(texts).flatMap((document) => {
    const parse = (): Declared[] => objectsIn(parseDocument(document, schema), totals);
    return parsed ? parsed.objectsOf(document, parse) : parse();
  });
}
