import type { CatalogEntry } from "./entry.js";
import { metricsServer } from "./metrics-server.js";

export type { CatalogEntry } from "./entry.js";

export const CATALOG: Record<string, CatalogEntry> = {
  "metrics-server": metricsServer,
};
