import { runInLab } from "../tests/lab/lab.js";

const args = process.argv.slice(2);
const throwaway = args[0] === "--throwaway";
const command = args.slice(throwaway ? 1 : 0);

if (command.length === 0) {
  console.error("usage: npm run lab -- [--throwaway] COMMAND...");
  process.exit(2);
}
// npm starts its scripts at the package's root, and says where it was called.
process.exitCode = await runInLab(command, throwaway ? "throwaway" : "kept", process.env.INIT_CWD ?? process.cwd());
