import { join } from "node:path";
import { withEngine } from "./engine-or-lab.js";
import { root, typeScript } from "./run.js";

const command = [...typeScript(join(root, "benchmarks/clusters/main.ts")), ...process.argv.slice(2)];
process.exitCode = await withEngine(command, "throwaway", ["kind"]);
