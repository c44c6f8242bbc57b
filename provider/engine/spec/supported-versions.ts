// The Kubernetes versions that a cluster can run. Every program loads this, so it has no schema.

const OLDEST_MINOR = 29;
const NEWEST_MINOR = 37;

export const SUPPORTED_VERSIONS = `1.${OLDEST_MINOR} or later`;

export const minorOf = (version: string): number => Number(version.split(".")[1]);

export const isSupported = (version: string): boolean => version.startsWith("1.") && minorOf(version) >= OLDEST_MINOR;

/** A version that came out after this release is tried all the same. */
export const newerVersionWarning = (version: string): string | undefined =>
  minorOf(version) > NEWEST_MINOR
    ? `kubernetesVersion: ${version} is newer than this release of pulumi-localcluster knows. If it fails, update the package, or choose "1.${NEWEST_MINOR}".`
    : undefined;

/** The version that the tag of an image such as `kindest/node:v1.34.0` names. */
export const versionInTag = (image: unknown): string | undefined => /:v(1\.\d+\.\d+)(@|$)/.exec(`${image}`.trim())?.[1];
