// The resources that stand beside a cluster or an addon. The user never wrote them, so they keep out of sight.
import { type Alias, type CustomResourceOptions, type Input, type Inputs, output, runtime } from "@pulumi/pulumi";
import { concealed } from "./concealed.js";
import { type ResourceType, withType } from "./urn.js";

/** A resource's companions share its name and parent, so they follow it through renames. */
export function companionOptions(
  of: ResourceType,
  type: ResourceType,
  options: CustomResourceOptions,
): CustomResourceOptions {
  const { parent, dependsOn, protect, retainOnDelete, deletedWith } = options;
  const retype = (alias: string | Alias): string | Alias =>
    typeof alias === "string" ? withType(alias, of, type) : alias;
  const aliases = options.aliases?.map((alias) => output(alias as Input<string>).apply(retype) as Input<string>);
  return { parent, dependsOn, protect, retainOnDelete, deletedWith, aliases };
}

/** Pulumi would not find the paths of `ignoreChanges` among concealed arguments, so the provider applies them. */
export const companionInputs = (args: Inputs, { ignoreChanges }: CustomResourceOptions): Inputs => ({
  ...concealed(args),
  __ignoreChanges: ignoreChanges,
  __isPreview: runtime.isDryRun(),
});
