// Machines can need new firewall rules though the program is the same.
import { supports } from "../../engine/spec/drivers.js";
import type { Identity } from "../../engine/spec/identity.js";
import type { Props } from "../provider.js";
import { identityIn } from "./environment.js";

/** Raise it when the machines that exist are to get other rules. */
const RULES_VERSION = 2;

const hasMachines = (identity: Identity | undefined): boolean =>
  identity !== undefined && supports(identity.driver, "firewall");

/** For the state of a resource whose machines have just been given their rules. */
export const firewallOutputs = (inputs: Props): Props =>
  hasMachines(identityIn(inputs)) ? { __firewall: RULES_VERSION } : {};

export const NEW_RULES = "this release of the package gives machines new firewall rules";

export const hasOldFirewall = (state: Props, inputs: Props): boolean =>
  hasMachines(identityIn(inputs)) && state.__firewall !== RULES_VERSION;
