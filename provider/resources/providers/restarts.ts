// What a preview says of an upgrade, and of the components that an edit restarts.
import semver from "semver";
import { fingerprint } from "../../engine/base/fingerprint.js";
import type { Operation } from "../../engine/base/operation.js";
import { isRecord, type Path, UNKNOWN } from "../../engine/base/unknown.js";
import { COMPONENT_KEYS } from "../../engine/node/kubeadm/components.js";
import { summaryOf } from "../../engine/node/kubeadm/summary.js";
import { sourcesOf } from "../../engine/spec/sources.js";
import { withSecrets } from "../envelope.js";
import type { Props } from "../provider.js";
import { identityIn, partOf } from "./environment.js";

/** Secrets in these reach the components as flags or settings. All others are in files. */
const IN_THE_OPEN =
  /^(featureGates|extraArgs|kubeadmConfigPatches|componentPatches|nodeDefaults(?!\.ssh)|security\.oidc|etcd(\.image)?$)/;
const USUAL_IMAGE = /^(registry\.k8s\.io\/kube-|that of )/;

async function announceUpgrade(from: string, to: string, news: Props, given: Operation): Promise<void> {
  const { upgradePath } = await import("../../engine/sources/releases.js");
  const { withOutbound } = await import("../../engine/sources/outbound.js");
  const spec = partOf(news, "sources", "proxy", "trustedCaCertificates");
  const operation = await withOutbound(given, { ...spec, proxy: spec?.proxy ?? identityIn(news)?.proxy });
  const sources = sourcesOf(operation);
  operation.warn(
    `Kubernetes will be upgraded: ${[from, ...(await upgradePath(from, to, [], sources, operation))].join(" → ")}.`,
  );
}

/** The inputs that show each component's image and flags. `olds` are empty for a new cluster. */
export async function componentInputs(olds: Props, news: Props, version: string, operation: Operation): Promise<Props> {
  const spec = partOf(news, ...COMPONENT_KEYS, "nodeDefaults", "controlPlanes", "upgrade");
  if (!spec || version === UNKNOWN) return { components: UNKNOWN, __etcdOf: olds.__etcdOf };
  const isUpgrade = typeof olds.__exactVersion === "string" && semver.lt(olds.__exactVersion, version);
  if (isUpgrade) await announceUpgrade(String(olds.__exactVersion), version, news, operation);
  const __etcdOf = String(isUpgrade && spec.upgrade.etcd ? version : (olds.__etcdOf ?? version));

  const components = summaryOf(spec, version, __etcdOf, operation.projectDirectory);
  const before = isRecord(olds.components) ? olds.components : components;
  const restarting = Object.keys(components).filter(
    (name) => name in before && fingerprint(before[name]) !== fingerprint(components[name]),
  );
  if (restarting.length > 0) operation.warn(`These will restart, one at a time: ${restarting.join(", ")}.`);

  const showsSecret = (news.__secrets as Path[]).some(
    (path) => IN_THE_OPEN.test(path.join(".")) || path.join() === "security",
  );
  const paths = Object.entries(components).flatMap(([name, entry]) =>
    Object.keys(entry).flatMap((key) =>
      key === "files" || (showsSecret && key !== "version" && !(key === "image" && USUAL_IMAGE.test(`${entry[key]}`)))
        ? [[name, key]]
        : [],
    ),
  );
  return { components: withSecrets(components, paths), __etcdOf };
}
