// The Pulumi commands that an addon's errors recommend.
import { quoted } from "../../engine/index.js";

export const replaceCommand = (urn: string): string => `pulumi up --replace ${quoted(urn)}`;

export const forgetCommand = (urn: string): string => `pulumi state delete --target-dependents ${quoted(urn)}`;
