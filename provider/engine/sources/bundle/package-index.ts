// Debian's Packages files, and what apt may need from them to install some packages.
import { createReadStream } from "node:fs";
import { createInterface } from "node:readline";
import { pipeline } from "node:stream";
import { createGunzip } from "node:zlib";

interface Relation {
  readonly name: string;
  readonly hasVersion: boolean;
}

export interface Package {
  readonly name: string;
  /** The URL of its archive, and its path in that. */
  readonly archive: string;
  readonly path: string;
  readonly sha256: string;
  readonly depends: string;
  readonly provides: string;
}

export async function readPackageIndex(file: string, archive: string): Promise<Package[]> {
  const packages: Package[] = [];
  let fields: Record<string, string> = {};
  let field = "";
  function endParagraph(): void {
    const { Package: name, Filename: path = "", SHA256: sha256 = "", Provides: provides = "" } = fields;
    const depends = [fields["Pre-Depends"], fields.Depends].filter(Boolean).join(",");
    if (name) packages.push({ name, archive, path, sha256, depends, provides });
    fields = {};
  }
  const input = pipeline(createReadStream(file), createGunzip(), () => undefined);
  for await (const line of createInterface({ input, crlfDelay: Number.POSITIVE_INFINITY })) {
    if (line.trim() === "") endParagraph();
    else if (/^\s/.test(line)) fields[field] += line;
    else {
      field = line.slice(0, line.indexOf(":"));
      fields[field] = line.slice(field.length + 1).trim();
    }
  }
  endParagraph();
  return packages;
}

const relationsIn = (text: string, separator: string): Relation[] =>
  text.split(separator).flatMap((each) => {
    const name = /[^\s:(]+/.exec(each)?.[0];
    return name ? { name, hasVersion: each.includes("(") } : [];
  });

function grouped<T>(pairs: readonly (readonly [string, T])[]): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const [key, value] of pairs) if (!groups.get(key)?.push(value)) groups.set(key, [value]);
  return groups;
}

/**
 * Every version of the desired packages and of what they depend on. apt chooses on the node, by what is installed
 * there, so where it has a choice this takes each candidate up to the first that is sure to do.
 */
export function closureOf(
  desired: readonly string[],
  all: readonly Package[],
): { found: Package[]; missing: string[] } {
  const versions = grouped(all.map((each) => [each.name, each] as const));
  const providers = grouped(
    all.flatMap((each) =>
      relationsIn(each.provides, ",").map(({ name, hasVersion }) => [name, { name: each.name, hasVersion }] as const),
    ),
  );
  function candidatesFor(alternatives: readonly Relation[]): string[] {
    const [first, ...others] = alternatives;
    if (!first) return [];
    const real = versions.has(first.name) ? [first.name] : [];
    if (real.length > 0 && !first.hasVersion) return real;
    const standIns = (providers.get(first.name) ?? []).filter(({ hasVersion }) => hasVersion || !first.hasVersion);
    const isMet = standIns.length > 0 && !first.hasVersion;
    return [...real, ...standIns.map(({ name }) => name), ...(isMet ? [] : candidatesFor(others))];
  }

  const ofDesired = (name: string): string[] => candidatesFor([{ name, hasVersion: false }]);
  const names = new Set(desired.flatMap(ofDesired));
  // A set's iterator also visits what is added on the way.
  for (const name of names) {
    const groups = (versions.get(name) ?? []).flatMap(({ depends }) => depends.split(","));
    for (const candidate of groups.flatMap((group) => candidatesFor(relationsIn(group, "|")))) names.add(candidate);
  }
  return {
    found: [...names].flatMap((name) => versions.get(name) ?? []),
    missing: desired.filter((name) => ofDesired(name).length === 0),
  };
}
