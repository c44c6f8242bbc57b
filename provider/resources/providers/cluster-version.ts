import type { Operation } from "../../engine/operation.js";
import { section } from "../../engine/spec/properties.js";
import { resolveSources, sourcesSchema } from "../../engine/spec/sources.js";
import { containsUnknown, UNKNOWN } from "../../engine/spec/unknown.js";
import { validate } from "../../engine/spec/validate.js";
import { DEFAULT_VERSION, kubernetesVersion } from "../../engine/spec/version.js";
import type { Checked, Props, Provider } from "../provider.js";

const schema = section({ kubernetesVersion: kubernetesVersion.optional(), sources: sourcesSchema });

const isSameVersionText = (olds: Props, news: Props): boolean => {
  const meaning = ({ kubernetesVersion: text }: Props): unknown => kubernetesVersion.safeParse(text).data ?? text;
  return meaning(olds) === meaning(news);
};

/** The exact version that a cluster's arguments ask for today, or `UNKNOWN`. */
export async function wantedVersion(args: Props, operation: Operation): Promise<string> {
  const own = { kubernetesVersion: args.kubernetesVersion, sources: args.sources };
  const spec = validate(schema, own);
  if (own.kubernetesVersion == null) return DEFAULT_VERSION;
  if (!spec?.kubernetesVersion || containsUnknown(own)) return UNKNOWN;
  const { resolveVersion } = await import("../../engine/sources/releases.js");
  return resolveVersion(spec.kubernetesVersion, await resolveSources(spec.sources, operation), operation);
}

export const provider: Provider = {
  async check(operation, olds, news): Checked {
    const pinned = isSameVersionText(olds, news) ? olds.version : undefined;
    return { inputs: { ...news, version: pinned ?? (await wantedVersion(news, operation)) } };
  },
  diff: async (_operation, _id, state, news) => ({ changes: state.version !== news.version }),
  create: async (_operation, { version }) => ({ id: "version", outs: { version } }),
  read: async (_operation, id, props) => ({ id, props }),
  update: async (_operation, _id, _state, { version }) => ({ outs: { version } }),
  delete: async () => undefined,
};
