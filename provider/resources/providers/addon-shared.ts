// Which of an addon's objects came from its chart's `crds/` folder.
import { CRD, type Manifest, typeOf } from "../../engine/addons/manifest.js";
import { flag } from "../../engine/spec/scalars.js";
import type { Props } from "../provider.js";
import { objectsIn } from "./addon-secrets.js";

/** Only a template can know what these labels say. */
const isTemplated = ({ metadata: { labels = {} } }: Manifest): boolean =>
  "helm.sh/chart" in labels || labels["app.kubernetes.io/managed-by"] === "Helm";

/** Release 0.1 did not note them. Any CRD that may be one is taken for one, which at worst leaves it in the cluster. */
export function sharedIn(props: Props): string[] {
  if (Array.isArray(props.__shared)) return props.__shared;
  if (props.chart === undefined || flag.safeParse(props.skipCrds).data) return [];
  return Object.entries(objectsIn(props)).flatMap(([key, object]) =>
    typeOf(object) === CRD && !isTemplated(object) ? key : [],
  );
}
