/** The function that `load` gives, with its module loaded at the first call. A preview so loads only what it runs. */
export const lazy =
  <Args extends unknown[], Result>(load: () => Promise<(...args: Args) => Result>) =>
  async (...args: Args): Promise<Awaited<Result>> =>
    await (await load())(...args);
