import type { Operation } from "../../engine/base/operation.js";
import { containsUnknown, UNKNOWN } from "../../engine/base/unknown.js";
import { section } from "../../engine/spec/properties.js";
import { proxySchema, trustedCaCertificates } from "../../engine/spec/proxy.js";
import { sourcesOf, sourcesSchema } from "../../engine/spec/sources.js";
import { validate } from "../../engine/spec/validate.js";
import { DEFAULT_VERSION, kubernetesVersion, versionInTag } from "../../engine/spec/version.js";
import type { Checked, Props, Provider } from "../provider.js";

const schema = section({
  kubernetesVersion: kubernetesVersion.optional(),
  sources: sourcesSchema,
  proxy: proxySchema,
  trustedCaCertificates,
});

/** A ready image has one version, which its tag tells. */
const versionTextIn = ({ kubernetesVersion: text, nodeImage }: Props): unknown =>
  text ?? (nodeImage === UNKNOWN ? UNKNOWN : versionInTag(nodeImage));

const isSameVersionText = (olds: Props, news: Props): boolean => {
  const meaning = (args: Props): unknown =>
    kubernetesVersion.safeParse(versionTextIn(args)).data ?? versionTextIn(args);
  return meaning(olds) === meaning(news);
};

/** The exact version that a cluster's arguments ask for today, or `UNKNOWN`. */
async function desiredVersion(args: Props, operation: Operation): Promise<string> {
  const { sources, proxy, trustedCaCertificates } = args;
  const own = { kubernetesVersion: versionTextIn(args), sources, proxy, trustedCaCertificates };
  const spec = validate(schema, own);
  if (own.kubernetesVersion == null) return DEFAULT_VERSION;
  if (!spec?.kubernetesVersion || containsUnknown(own)) return UNKNOWN;
  const [{ resolveVersion }, { withOutbound }] = await Promise.all([
    import("../../engine/sources/releases.js"),
    import("../../engine/sources/outbound.js"),
  ]);
  const routed = await withOutbound(operation, spec);
  return resolveVersion(spec.kubernetesVersion, sourcesOf(routed), routed);
}

/** The version that a resource has from its `ClusterVersion`, or that this will give. It may be `UNKNOWN`. */
export const exactVersion = async ({ __exactVersion }: Props, args: Props, operation: Operation): Promise<string> =>
  __exactVersion === UNKNOWN ? desiredVersion(args, operation) : String(__exactVersion);

/** For what has to be rendered though the version is not known yet. */
export const orDefault = (version: string): string => (version === UNKNOWN ? DEFAULT_VERSION : version);

export const provider: Provider = {
  async check(operation, olds, news): Checked {
    const pinned = isSameVersionText(olds, news) ? olds.version : undefined;
    return { inputs: { ...news, version: pinned ?? (await desiredVersion(news, operation)) } };
  },
  diff: async (_operation, _id, state, news) => ({ changes: state.version !== news.version }),
  create: async (_operation, { version }) => ({ id: "version", outs: { version } }),
  read: async (_operation, id, props) => ({ id, props }),
  update: async (_operation, _id, _state, { version }) => ({ outs: { version } }),
  delete: async () => undefined,
};
