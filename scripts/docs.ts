import { writeFileSync } from "node:fs";
import { currentReference, REFERENCE } from "./reference.js";

writeFileSync(REFERENCE, currentReference());
