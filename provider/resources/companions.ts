import { type Alias, type CustomResourceOptions, type Input, output } from "@pulumi/pulumi";
import { type ResourceType, typeToken } from "./dynamic-resource.js";

/** A resource's companions share its name and parent, so they follow it through renames. */
export function companionOptions(
  of: ResourceType,
  type: ResourceType,
  options: CustomResourceOptions,
): CustomResourceOptions {
  const { parent, dependsOn, protect, retainOnDelete, deletedWith, ignoreChanges } = options;
  const retype = (alias: string | Alias): string | Alias =>
    typeof alias === "string" ? alias.replace(`${typeToken(of)}::`, `${typeToken(type)}::`) : alias;
  const aliases = options.aliases?.map((alias) => output(alias as Input<string>).apply(retype) as Input<string>);
  return { parent, dependsOn, protect, retainOnDelete, deletedWith, ignoreChanges, aliases };
}
