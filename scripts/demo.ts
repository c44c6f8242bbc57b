// With no arguments, the tour. With some, that command, on the tour's stack and cluster.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { pulumiEnvironment } from "../tests/support/pulumi-cli.js";
import { withEngine } from "./engine-or-lab.js";
import { root, typeScript } from "./run.js";

const directory = join(root, ".demo");
mkdirSync(directory, { recursive: true, mode: 0o700 });
Object.assign(process.env, await pulumiEnvironment(join(directory, "state")), {
  KUBECONFIG: join(directory, "kubeconfig"),
});

const command = process.argv.slice(2);
process.exitCode = await withEngine(command.length > 0 ? command : typeScript("scripts/tour.ts"), "kept");
