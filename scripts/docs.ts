import { writeFileSync } from "node:fs";
import { API_REPORT, currentApi, recordedApi } from "./api-report.js";
import { currentReference, REFERENCE } from "./reference.js";

writeFileSync(REFERENCE, currentReference());
writeFileSync(API_REPORT, `${[...new Set([...recordedApi(), ...currentApi()])].sort().join("\n")}\n`);
