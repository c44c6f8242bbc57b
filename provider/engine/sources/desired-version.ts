// The exact Kubernetes version that a cluster's arguments stand for.
import type { Operation } from "../base/operation.js";
import { containsUnknown, UNKNOWN } from "../base/unknown.js";
import { hasNodes } from "../spec/drivers.js";
import { section } from "../spec/properties.js";
import { proxySchema, trustedCaCertificates } from "../spec/proxy.js";
import { sourcesOf, sourcesSchema } from "../spec/sources.js";
import { versionInTag } from "../spec/supported-versions.js";
import { validate } from "../spec/validate.js";
import { DEFAULT_VERSION, kubernetesVersion } from "../spec/version.js";

type Arguments = Readonly<Record<string, unknown>>;

const schema = section({
  kubernetesVersion: kubernetesVersion.optional(),
  sources: sourcesSchema,
  proxy: proxySchema,
  trustedCaCertificates,
});

/** A prebuilt image has one version, which its tag tells. */
const versionTextIn = ({ kubernetesVersion: text, nodeImage }: Arguments): unknown =>
  text ?? (nodeImage === UNKNOWN ? UNKNOWN : versionInTag(nodeImage));

const meaningOf = (args: Arguments): unknown =>
  kubernetesVersion.safeParse(versionTextIn(args)).data ?? versionTextIn(args);

export const namesVersion = (args: Arguments): boolean => versionTextIn(args) != null;

export const namesSameVersion = (a: Arguments, b: Arguments): boolean => meaningOf(a) === meaningOf(b);

/** The exact version today, or `UNKNOWN`. */
export async function desiredVersion(args: Arguments, operation: Operation): Promise<string> {
  const { sources, proxy, trustedCaCertificates } = args;
  const own = { kubernetesVersion: versionTextIn(args), sources, proxy, trustedCaCertificates };
  const spec = validate(schema, own);
  if (!namesVersion(args) && sources == null && !operation.env.LOCALCLUSTER_SOURCES) return DEFAULT_VERSION;
  if (!spec || containsUnknown(own) || (!namesVersion(args) && args.driver === UNKNOWN)) return UNKNOWN;
  const routed = await (await import("./outbound.js")).withOutbound(operation, spec);
  if (!spec.kubernetesVersion)
    return (await import("./default-version.js")).defaultVersion(hasNodes(args.driver), routed);
  return (await import("./releases.js")).resolveVersion(spec.kubernetesVersion, sourcesOf(routed), routed);
}

/** For what has to be rendered though the version is not known yet. */
export const orDefault = (version: string): string => (version === UNKNOWN ? DEFAULT_VERSION : version);
