/** One word for a POSIX shell, whatever it holds. */
export const quoted = (word: string): string => `'${word.replaceAll("'", "'\\''")}'`;

/** A file for a shell to read, in which every value is plain text. */
export const shellVariables = (variables: Readonly<Record<string, string | undefined>>): string =>
  Object.entries(variables)
    .map(([name, value = ""]) => `${name}=${quoted(value)}\n`)
    .join("");
