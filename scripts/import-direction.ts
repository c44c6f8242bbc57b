import { readdirSync, readFileSync } from "node:fs";
import { join, posix } from "node:path";
import ts from "typescript";

/** A file may import from its own layer and from later ones. The first prefix that matches decides. */
const LAYERS = ["index", "cli/", "resources/", "engine/cluster/", "engine/addons/", "engine/", "agent/"];

const layerOf = (file: string): number => LAYERS.findIndex((prefix) => file.startsWith(prefix));

function objection(file: string, specifier: string): string | undefined {
  if (layerOf(file) < 0) return "the file is in no known layer";
  if (file.startsWith("agent/") && !/^(node:|\.\/)/.test(specifier)) return "the agent runs on nodes, with no packages";
  if (file.startsWith("engine/") && specifier.startsWith("@pulumi/")) return "the engine never imports Pulumi";
  if (file.startsWith("cli/") && /^@pulumi\/|\/resources\//.test(specifier)) return "the command line needs no Pulumi";
  if (specifier.startsWith(".") && layerOf(posix.join(posix.dirname(file), specifier)) < layerOf(file)) {
    return `imports point one way: ${LAYERS.join(" → ")}`;
  }
  return undefined;
}

/** One line for each import under `directory` that points the wrong way. */
export function wrongImports(directory: string): string[] {
  return readdirSync(directory, { recursive: true, encoding: "utf8" })
    .filter((file) => file.endsWith(".ts"))
    .map((file) => file.replaceAll("\\", "/"))
    .flatMap((file) =>
      ts.preProcessFile(readFileSync(join(directory, file), "utf8")).importedFiles.flatMap(({ fileName }) => {
        const reason = objection(file, fileName);
        return reason ? [`${file} imports ${fileName}: ${reason}`] : [];
      }),
    );
}
