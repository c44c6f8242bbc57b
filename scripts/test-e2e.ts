import { extrasOfSuites } from "../tests/lab/extras.js";
import { withEngine } from "./engine-or-lab.js";
import { mocha } from "./mocha.js";

const chosen = process.argv.slice(2);
const files = chosen.length > 0 ? chosen : ["tests/e2e/*.e2e.ts"];
const command = mocha(["--timeout=1200000", "--slow=1", ...files]);
process.exitCode = await withEngine(command, "throwaway", extrasOfSuites(files));
