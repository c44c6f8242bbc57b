const MIB = 1024 * 1024;

/** Each is far above real use. They turn a wrong file, or a hostile one, into a prompt error. */
export const LIMITS = {
  /** For one file, and for all of an addon's objects with their aliases expanded. */
  totalBytes: 64 * MIB,
  /** The API server takes no larger request. */
  objectBytes: 3 * MIB,
  objects: 20_000,
  depth: 100,
  /** Keys copied by the `<<` of one document. */
  mergedKeys: 1_000_000,
} as const;

export const inMebibytes = (bytes: number): string => `${bytes / MIB} MiB`;

export const TOO_MANY = `more than ${LIMITS.objects} objects, which is the limit. Split the addon.`;
export const TOO_MUCH = `the objects are over ${inMebibytes(LIMITS.totalBytes)} in all, which is the limit. Split the addon.`;
