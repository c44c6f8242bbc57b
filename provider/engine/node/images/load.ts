// Streams one image to many nodes at once. It is read once, and never held in memory.
import { addAbortSignal, PassThrough, type Readable } from "node:stream";
import pRetry from "p-retry";
import { InputError, messageOf } from "../../base/errors.js";
import type { Operation } from "../../base/operation.js";
import { byteReporter } from "../../base/progress.js";
import { CommandError, execute, type Host } from "../../transport/host.js";
import { program } from "../paths.js";
import { type LocalImage, missingImageProblem } from "./identify.js";

const RETRIES = 2;

/** The content of each image that was loaded on a node, by its name. */
export type LoadedImages = Readonly<Record<string, string>>;

export async function loadedImages(host: Host, signal: AbortSignal): Promise<LoadedImages> {
  const lines = (await execute(host, [program("images")], { signal })).split("\n").filter(Boolean);
  return Object.fromEntries(lines.map((line) => line.split(" ")));
}

/** If the image's source is gone, any content under its names counts. */
export const hasImage = (loaded: LoadedImages, { names, content }: LocalImage): boolean =>
  names.every((name) => name in loaded && loaded[name] === (content ?? loaded[name]));

export interface Load {
  readonly image: LocalImage;
  readonly hosts: readonly Host[];
  open(signal: AbortSignal): Promise<Readable>;
  /** How long no byte may move, and how long the nodes then get to unpack. */
  readonly stallSeconds: number;
  readonly unpackSeconds: number;
}

async function attempt(load: Load, pending: Set<Host>, operation: Operation): Promise<void> {
  const { image, stallSeconds, unpackSeconds } = load;
  const failed = new AbortController();
  const signal = AbortSignal.any([operation.signal, failed.signal]);
  const giveUpIn = (seconds: number, reason: string): NodeJS.Timeout =>
    setTimeout(() => failed.abort(new Error(`${reason} for ${seconds} s`)), seconds * 1000);
  let timer = giveUpIn(stallSeconds, "no data moved");

  const feeds = [...pending].map((host) => ({ host, stdin: new PassThrough() }));
  const imports = feeds.map(async ({ host, stdin }) => {
    await execute(host, [program("images"), "load", `${image.content}`, ...image.names], { signal, stdin });
    pending.delete(host);
  });
  async function feed(): Promise<void> {
    const report = byteReporter(operation, `loading ${image.source}`);
    const source = await load.open(signal);
    for await (const chunk of addAbortSignal(signal, source)) {
      timer.refresh();
      report((chunk as Buffer).length);
      const full = feeds.filter(({ stdin }) => !stdin.destroyed && !stdin.write(chunk));
      await Promise.all(full.map(({ stdin }) => drained(stdin)));
    }
    for (const { stdin } of feeds) stdin.end();
    clearTimeout(timer);
    timer = giveUpIn(unpackSeconds, "the nodes did not finish unpacking");
  }
  await Promise.all([feed(), ...imports].map((work) => work.catch((error: unknown) => failed.abort(error))));
  clearTimeout(timer);
  signal.throwIfAborted();
}

/** A host closes its input when its command ends. */
function drained(stream: PassThrough): Promise<void> {
  return new Promise((resolve) => {
    const done = (): void => {
      stream.off("drain", done).off("close", done);
      resolve();
    };
    stream.on("drain", done).on("close", done);
  });
}

export async function loadImage(load: Load, operation: Operation): Promise<void> {
  if (!load.image.content) throw new InputError([missingImageProblem(load.image)]);
  const pending = new Set(load.hosts);
  await pRetry(() => attempt(load, pending, operation), {
    retries: RETRIES,
    signal: operation.signal,
    // A node that has refused the image would do so again.
    shouldRetry: ({ error }) => !(error instanceof CommandError),
  }).catch((error: unknown) => {
    operation.signal.throwIfAborted();
    throw new InputError([`images: ${load.image.source} could not be loaded: ${messageOf(error)}`], { cause: error });
  });
}
