// Reads `metadata.managedFields`: who last set each field, and how the server merges it.

import { isRecord } from "../../base/unknown.js";
import { FIELD_MANAGER } from "../../kubernetes/client.js";
import { keyValue } from "../edits.js";
import { listAt, type Manifest } from "../manifest.js";

interface Share {
  readonly manager: string;
  readonly isApplied: boolean;
  readonly fields: Record<string, unknown>;
}

const namesIn = ({ fields }: Share): string[] => Object.keys(fields).filter((name) => name !== ".");
const keyIn = (name: string): Record<string, unknown> => JSON.parse(name.slice("k:".length)) as Record<string, unknown>;

/** The managers of one field, or of anything under it. */
export class ManagedField {
  private constructor(
    private readonly shares: readonly Share[],
    /** The names of the fields that lead here. A list's items add none. */
    readonly path: readonly string[],
  ) {}

  static rootOf(live: Manifest): ManagedField {
    const shares = listAt(live, "metadata.managedFields").map(({ manager, operation, fieldsV1 }) => ({
      manager: String(manager),
      isApplied: operation === "Apply",
      fields: isRecord(fieldsV1) ? fieldsV1 : {},
    }));
    return new ManagedField(shares, []);
  }

  /** Whether the server replaces the value whole. */
  get isAtomic(): boolean {
    return this.path.length > 0 && this.shares.length > 0 && this.shares.every((one) => namesIn(one).length === 0);
  }

  get others(): string[] {
    return this.shares.map(({ manager }) => manager).filter((manager) => manager !== FIELD_MANAGER);
  }

  get isOnlyOurs(): boolean {
    return this.shares.length > 0 && this.others.length === 0;
  }

  /** Whether a server-side apply of ours has named it. */
  get wasApplied(): boolean {
    return this.shares.some(({ manager, isApplied }) => manager === FIELD_MANAGER && isApplied);
  }

  /** Whether a server-side apply that leaves it out removes it. */
  get goesWhenOmitted(): boolean {
    return this.wasApplied && this.shares.length === 1;
  }

  /** The fields that tell a list's items apart, when the server merges it by them. */
  get itemKeys(): string[] | undefined {
    const name = this.shares.flatMap(namesIn).find((one) => one.startsWith("k:"));
    return name === undefined ? undefined : Object.keys(keyIn(name));
  }

  /** Whether it is a list of plain values that the server merges one by one. */
  get isSet(): boolean {
    return this.shares.flatMap(namesIn).some((name) => name.startsWith("v:"));
  }

  #down(path: readonly string[], nameIn: (share: Share) => string | undefined): ManagedField {
    if (this.isAtomic) return new ManagedField(this.shares, path);
    const shares = this.shares.flatMap((share) => {
      const fields = share.fields[nameIn(share) ?? ""];
      return isRecord(fields) ? [{ ...share, fields }] : [];
    });
    return new ManagedField(shares, path);
  }

  child(key: string): ManagedField {
    return this.#down([...this.path, key], () => `f:${key}`);
  }

  item(item: unknown): ManagedField {
    const isIt = (name: string): boolean => {
      if (!isRecord(item)) return name.startsWith("v:") && JSON.parse(name.slice("v:".length)) === item;
      const key = name.startsWith("k:") && keyIn(name);
      return key && Object.keys(key).every((part) => keyValue(key, part) === keyValue(item, part));
    };
    return this.#down(this.path, (share) => namesIn(share).find(isIt));
  }
}
