/** One word for a POSIX shell, whatever it holds. */
export const quoted = (word: string): string => `'${word.replaceAll("'", "'\\''")}'`;

export const commandLine = (argv: readonly string[]): string => argv.map(quoted).join(" ");

/** Runs the program, never the shell's own command of that name, and leaves the shell as it was. */
export const inSubshell = (argv: readonly string[]): string => `(exec ${commandLine(argv)})`;

/** A file for a shell to read, in which every value is plain text. */
export const shellVariables = (variables: Readonly<Record<string, string | undefined>>): string =>
  Object.entries(variables)
    .map(([name, value = ""]) => `${name}=${quoted(value)}\n`)
    .join("");
