// What the program's other addons declare. Each is rendered for that only until Pulumi has it checked, and only once.
import type { OtherAddons, Owner } from "../../engine/addons/owner.js";
import type { Operation } from "../../engine/base/operation.js";
import { withUnpackedManifests } from "../packed-manifests.js";
import { type Announced, announcedAddons, announcedInputs } from "../program-addons.js";
import type { Props } from "../provider.js";
import { renderedInputs } from "./addon-check.js";
import { checkedAddons, type Declaration, declarationOf, shareCluster } from "./addon-run.js";
import { markIn } from "./addon-target.js";

const unchecked = new Map<string, Promise<Declaration | undefined>>();

/** An addon is announced again with its pins, which can change its namespace. */
function renderedOnce(operation: Operation, channel: string, addon: Announced): Promise<Declaration | undefined> {
  async function render(): Promise<Declaration | undefined> {
    const news = await announcedInputs(channel, addon);
    const quiet = { ...operation, status: () => undefined };
    return news && declarationOf(news, await renderedInputs(quiet, {}, withUnpackedManifests(news)));
  }
  const id = JSON.stringify([channel, addon]);
  const declaration = unchecked.get(id) ?? render().catch(() => undefined);
  unchecked.set(id, declaration);
  return declaration;
}

/** Those for the same cluster as `inputs`. */
export async function otherAddons(operation: Operation, inputs: Props): Promise<OtherAddons> {
  const [channel, { name: own }] = [String(inputs.__previewChannel ?? inputs.__channel), inputs.__owner as Owner];
  const [declared, pending]: [OtherAddons["declared"][number][], string[]] = [[], []];
  for (const addon of await announcedAddons(channel)) {
    const { name, mark } = addon;
    if (mark === undefined ? name === own : mark === inputs.__mark) continue;
    const other = mark && (checkedAddons(inputs).get(mark) ?? (await renderedOnce(operation, channel, addon)));
    if (!other) pending.push(name);
    else if (shareCluster(other, { mark: markIn(inputs) })) declared.push({ name, objects: other.objects });
  }
  return { declared, pending };
}
