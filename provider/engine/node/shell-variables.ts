import { quoted } from "../base/shell-quoting.js";

/** A file for a shell to read, in which every value is plain text. */
export const shellVariables = (variables: Readonly<Record<string, string | undefined>>): string =>
  Object.entries(variables)
    .map(([name, value = ""]) => `${name}=${quoted(value)}\n`)
    .join("");
