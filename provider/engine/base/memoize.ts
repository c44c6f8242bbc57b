/** `compute`, which runs once for each key. Without `keyOf`, the first argument is the key. */
export function memoize<Args extends unknown[], Result>(
  compute: (...args: Args) => Result,
  keyOf?: (first: Args[0]) => unknown,
): (...args: Args) => Result {
  const results = new Map<unknown, Result>();
  return (...args) => {
    const key = keyOf ? keyOf(args[0]) : args[0];
    if (!results.has(key)) results.set(key, compute(...args));
    return results.get(key) as Result;
  };
}
