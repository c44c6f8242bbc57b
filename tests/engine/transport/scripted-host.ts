/** A host whose commands `answer` stands in for, also when they come in a batch. */
export const scriptedHost = (answer) => ({
  name: "scripted",
  async run(argv: string[]) {
    if (argv[0] !== "sh") return answer(argv);
    const all = { code: 0, stdout: "", stderr: "" };
    for (const [, words, mark] of argv[2].matchAll(/^\(exec '(.*)'\); echo (\w+)/gm)) {
      const { code, stdout = "" } = await answer(words.split("' '"));
      all.stdout += `${stdout}${mark} ${code}\n`;
      all.stderr += `${mark}\n`;
    }
    return all;
  },
});
