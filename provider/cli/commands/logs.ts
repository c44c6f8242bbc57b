import { createWriteStream } from "node:fs";
import { pipeline } from "node:stream/promises";
import { createGzip } from "node:zlib";
import { archiveOf } from "../../engine/base/archive.js";
import { codeOf, messageOf } from "../../engine/base/errors.js";
import type { Operation } from "../../engine/base/operation.js";
import { withDeadline } from "../../engine/base/waiting.js";
import { withContext } from "../../engine/cluster/steps/context.js";
import { type Chosen, choose, open } from "../clusters.js";
import { apiReaders, engineReaders, nodeReaders, readAll, secretsOf } from "../support/gather.js";
import { scrub } from "../support/scrub.js";
import { suspectsIn } from "../support/suspects.js";
import { timeStamp } from "../terminal.js";

const API_SECONDS = 20;

async function fromApi(
  chosen: Chosen,
  operation: Operation,
): Promise<{ secrets: string[]; files: Record<string, string> }> {
  try {
    return await withContext(await open(chosen, operation), operation, async ({ api, signal }) => ({
      secrets: await withDeadline(signal, API_SECONDS, "no answer", (limited) => secretsOf(api, limited)),
      files: await readAll(apiReaders(api), signal),
    }));
  } catch (error) {
    operation.warn("The API does not answer, so only what looks like a secret is struck out.");
    return { secrets: [], files: { "api/error.txt": `Could not be read: the API: ${messageOf(error)}` } };
  }
}

export async function logs(
  operation: Operation,
  name: string | undefined,
  { output }: { output?: string },
): Promise<void> {
  const { signal } = operation;
  const chosen = await choose(name, operation);
  const running = chosen.nodes.filter(({ power }) => power === "running");
  const readers = await Promise.all([
    engineReaders(chosen),
    ...running.map((node) => nodeReaders(chosen, node.name, signal)),
  ]);
  const { secrets, files: ofApi } = await fromApi(chosen, operation);
  const texts = { ...(await readAll(Object.assign({}, ...readers), signal)), ...ofApi };
  const files = Object.fromEntries(Object.entries(texts).map(([path, text]) => [path, scrub(text, secrets)]));

  const lines = suspectsIn(files).map(({ place, line, advice }) => [place, line, advice ?? []].flat().join("\n  "));
  const report =
    lines.length > 0 ? `These lines look like a problem:\n${lines.join("\n")}` : "No line looks like a problem.";
  const folder = `${chosen.identity.name}-logs-${timeStamp()}`;
  const entries = Object.entries({ "problems.txt": report, ...files }).map(([path, content]) => ({
    path: `${folder}/${path}`,
    content,
  }));
  const path = output ?? `${folder}.tar.gz`;
  await pipeline(archiveOf(entries), createGzip(), createWriteStream(path, { flags: "wx", mode: 0o600 })).catch(
    (error: unknown) => {
      throw new Error(
        `${path} ${codeOf(error) === "EEXIST" ? "exists" : `cannot be written (${codeOf(error)})`}. Choose another --output.`,
      );
    },
  );
  console.log(`${report}\nWrote ${path}`);
}
