import type Docker from "dockerode";
import { InputError } from "../../base/errors.js";
import { sha256Of } from "../../base/fingerprint.js";
import type { DriverTarget, LocalImages } from "../factory.js";
import { type Engine, get, inspectImage } from "./engine.js";
import { engineFor } from "./reconnect.js";

/** With containerd's store, an image's own id covers its attestations, which are new with every build. */
function contentOf({ RootFS, Config }: Docker.ImageInspectInfo): string {
  // Engines differ in which empty fields they list.
  const settings = Object.entries(Config ?? {}).filter(([, value]) => value);
  return JSON.stringify([RootFS.Layers, settings.sort(([a], [b]) => (a < b ? -1 : 1))]);
}

/** Changes with the image's files and settings, and with nothing else. */
export async function imageId(engine: Engine, name: string, anyPlatform?: "any platform"): Promise<string | undefined> {
  const image = await inspectImage(engine, name);
  // An engine that holds several platforms of an image describes its own.
  if (!anyPlatform && image?.Architecture && image.Architecture !== engine.architecture) {
    const advice = `Build or pull it with --platform linux/${engine.architecture}.`;
    throw new InputError([`images: ${name} is for ${image.Architecture}, which the nodes do not run. ${advice}`]);
  }
  return image && `sha256:${sha256Of(contentOf(image))}`;
}

/** Only nodes on the engine itself are known to have its architecture. */
export async function openLocalImages(target: DriverTarget, env: NodeJS.ProcessEnv): Promise<LocalImages> {
  const engine = await engineFor(target, env);
  return {
    imageId: (name) => imageId(engine, name, target.engine ? undefined : "any platform"),
    exportImage: (name, abortSignal) => get(engine.streams, `/images/${name}/get`, { isStream: true, abortSignal }),
  };
}
