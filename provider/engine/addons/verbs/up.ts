import type { AddonOperation } from "../program.js";
import type { AddonRequest, AddonState } from "../state.js";
import { apply } from "./apply.js";
import { check } from "./check.js";
import { destroy } from "./destroy.js";
import { diff } from "./diff.js";
import { render } from "./render.js";

export async function up(
  request: AddonRequest,
  state: AddonState | undefined,
  operation: AddonOperation,
): Promise<AddonState> {
  const desired = await render(request, state, operation);
  await check(desired, state, operation);
  if (!state || (await diff(desired, state, operation)).action !== "replace") return apply(desired, state, operation);
  await destroy(state, operation, { successor: desired });
  return up(request, undefined, operation);
}
