// What Pulumi stores of a resource. Each resource has one file here, which names its keys with their types, and
// translates between them and the engine's types. Add keys; never rename one without a migration.
// Pulumi prints no key that starts with `__`.
import { PermanentError } from "../../engine/index.js";
import type { Props } from "../provider.js";
import type { ResourceType } from "../urn.js";

/** From the outputs of one version to those of the next. */
type Migration = (outputs: Props) => Props;

interface OutputsSchema<Outputs> {
  /** Gives stored outputs in today's form. Pulumi shows any difference in what a refresh returns, so return `stored`. */
  read(stored: Props): Outputs;
  write(outputs: Outputs): Props;
}

/**
 * Release 0.1 wrote version 1, without the number, and each migration adds one. A new optional key needs no version.
 * Only the outputs carry it, since a preview compares the inputs.
 */
export function outputsSchema<Outputs extends object>(
  type: ResourceType,
  migrations: readonly Migration[] = [],
): OutputsSchema<Outputs> {
  const current = migrations.length + 1;
  return {
    read({ __stateVersion: version = 1, ...stored }): Outputs {
      if (Number(version) > current) {
        throw new PermanentError(
          `A newer release of pulumi-localcluster wrote the state of this ${type} (version ${version}), and this ` +
            `release reads up to version ${current}. Upgrade the package.`,
        );
      }
      return migrations.slice(Number(version) - 1).reduce((outputs, migrate) => migrate(outputs), stored) as Outputs;
    },
    write: (outputs) => ({ ...outputs, __stateVersion: current }),
  };
}

/** The stored key of each field of one of the engine's types. A field that has none does not compile. */
export type Keys<Fields> = { readonly [Field in keyof Fields]-?: string };

export const fieldsIn = <Fields>(props: Props, keys: Keys<Fields>): Fields =>
  Object.fromEntries(Object.entries<string>(keys).map(([field, key]) => [field, props[key]])) as Fields;

export const propsOf = <Fields extends object>(fields: Partial<Fields>, keys: Keys<Fields>): Props =>
  Object.fromEntries(
    Object.entries<string>(keys).flatMap(([field, key]) =>
      field in fields ? [[key, Reflect.get(fields, field)]] : [],
    ),
  );
