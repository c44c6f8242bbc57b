import type { CatalogName } from "../../spec/addon-set.js";
import { dashboard } from "./dashboard.js";
import type { CatalogEntry } from "./entry.js";
import { gpu } from "./gpu.js";
import { ingress } from "./ingress.js";
import { metricsServer } from "./metrics-server.js";
import { networkPolicy } from "./network-policy.js";
import { nodeProblemDetector } from "./node-problem-detector.js";

export const CATALOG: Record<CatalogName, CatalogEntry> = {
  dashboard,
  gpu,
  ingress,
  "metrics-server": metricsServer,
  "network-policy": networkPolicy,
  "node-problem-detector": nodeProblemDetector,
};
