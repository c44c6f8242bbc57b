import { InvalidArgumentError, program } from "commander";
import { EXTRAS, type Extra } from "../tests/lab/extras.js";
import { runInLab } from "../tests/lab/lab.js";

function extrasIn(list: string): Extra[] {
  const [names, known] = [list.split(","), Object.keys(EXTRAS)];
  if (names.every((name) => known.includes(name))) return names as Extra[];
  throw new InvalidArgumentError(`Choose among ${known.join(", ")}.`);
}

const options = program
  .name("npm run lab --")
  .argument("<command...>")
  .option("--throwaway", "start from an empty disk")
  .option("--with <parts>", "also build these, with commas between them", extrasIn, [])
  .passThroughOptions()
  .showHelpAfterError()
  .parse()
  .opts();
// npm starts its scripts at the package's root, and says where it was called.
const cwd = process.env.INIT_CWD ?? process.cwd();
process.exitCode = await runInLab(program.args, options.throwaway ? "throwaway" : "kept", cwd, options.with);
