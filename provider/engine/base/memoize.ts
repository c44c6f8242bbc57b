/** `compute`, which runs once for each key. Without `keyOf`, the argument is the key. */
export function memoize<A, R>(compute: (arg: A) => R, keyOf = (arg: A): unknown => arg): (arg: A) => R {
  const results = new Map<unknown, R>();
  return (arg) => {
    const key = keyOf(arg);
    if (!results.has(key)) results.set(key, compute(arg));
    return results.get(key) as R;
  };
}
