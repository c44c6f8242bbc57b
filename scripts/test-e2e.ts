import { withEngine } from "./engine-or-lab.js";
import { mocha } from "./mocha.js";

const chosen = process.argv.slice(2);
const files = chosen.length > 0 ? chosen : ["tests/e2e/*.e2e.ts"];
process.exitCode = await withEngine(mocha(["--timeout=1200000", "--slow=1", ...files]), "throwaway");
