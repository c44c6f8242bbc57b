import { createReadStream, existsSync } from "node:fs";
import { open } from "node:fs/promises";
import { pipeline, type Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { createGunzip } from "node:zlib";
import { entriesIn } from "../../base/archive.js";
import { InputError, messageOf } from "../../base/errors.js";
import { sha256Of } from "../../base/fingerprint.js";
import { userPath } from "../../base/user-path.js";
import { fullImageName, isArchive } from "../../spec/images.js";

export interface LocalImage {
  /** As the user wrote it. */
  readonly source: string;
  /** The path of an archive. */
  readonly file?: string;
  /** The names that it gets on a node. */
  readonly names: readonly string[];
  /** Changes whenever the image does. Absent when the image is not there. */
  readonly content?: string;
}

/** The images of the user's container engine. */
export interface ImageStore {
  /** A digest of the image's content. Throws for one that nodes could not run. */
  imageId(name: string): Promise<string | undefined>;
}

/** The archive as plain tar, whether or not it is compressed. */
export async function readArchive(file: string): Promise<Readable> {
  const handle = await open(file);
  const { buffer } = await handle.read(Buffer.alloc(2), 0, 2, 0).finally(() => handle.close());
  const stored = createReadStream(file);
  return buffer.toString("hex") === "1f8b" ? pipeline(stored, createGunzip(), () => undefined) : stored;
}

/** The lists of an archive name every blob by its digest, so they stand for all of it. */
async function listsIn(file: string): Promise<Record<string, string>> {
  const lists: Record<string, string> = {};
  for await (const entry of entriesIn(await readArchive(file))) {
    const name = entry.header.name.replace(/^\.\//, "");
    if (name === "manifest.json" || name === "index.json") lists[name] = await text(entry as AsyncIterable<Buffer>);
    else entry.resume();
  }
  return lists;
}

function namesIn({ "index.json": index, "manifest.json": manifest }: Record<string, string>): string[] {
  if (!index)
    return (JSON.parse(manifest ?? "[]") as { RepoTags?: string[] }[]).flatMap(({ RepoTags }) => RepoTags ?? []);
  const { manifests } = JSON.parse(index) as { manifests: { annotations?: Record<string, string> }[] };
  return manifests.flatMap(({ annotations = {} }) => {
    // The standard's own annotation often holds a bare tag, which names nothing.
    const standard = annotations["org.opencontainers.image.ref.name"]?.match(/.*\/.*/)?.[0];
    return annotations["io.containerd.image.name"] ?? standard ?? [];
  });
}

async function identifyArchive(source: string, file: string): Promise<LocalImage> {
  if (!existsSync(file)) return { source, file, names: [] };
  const refuse = (why: string, cause?: unknown): InputError =>
    new InputError([`images: ${source} ${why}. Write it with \`docker save NAME:TAG -o FILE\`.`], { cause });
  const [lists, names] = await listsIn(file)
    .then((found) => [found, namesIn(found)] as const)
    .catch((error: unknown) => {
      throw refuse(`is not an archive of images (${messageOf(error)})`, error);
    });
  if (names.length === 0) throw refuse("holds no image with a name");
  const digest = sha256Of(lists["index.json"] ?? lists["manifest.json"] ?? "");
  return { source, file, names: [...new Set(names.map(fullImageName))], content: `sha256:${digest}` };
}

export async function identify(source: string, store: ImageStore, directory: string): Promise<LocalImage> {
  if (isArchive(source)) return identifyArchive(source, userPath(source, directory));
  return { source, names: [fullImageName(source)], content: await store.imageId(source) };
}

export const missingImageProblem = ({ source, file }: LocalImage): string =>
  file
    ? `images: ${file} does not exist. Write it, or correct the path.`
    : `images: the container engine has no image ${source}. Build it or pull it first.`;
