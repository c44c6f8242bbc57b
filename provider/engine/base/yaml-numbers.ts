// The unquoted texts that Go's YAML library takes for numbers. No version of YAML has quite the same.

export const NUMBER_STARTS = [..."+-.0123456789"];

/** A `bigint` where a number would lose digits. */
export function readInteger(text: string): number | bigint | undefined {
  const plain = text.replaceAll("_", "").replace(/^0b([-+])/, "$10b");
  const [, sign, digits] = /^([-+]?)(0x[\da-f]+|0o[0-7]+|0b[01]+|0[0-7]*|[1-9]\d*)$/i.exec(plain) ?? [];
  if (digits === undefined) return undefined;
  const value = BigInt(digits.replace(/^0(?=\d)/, "0o")) * (sign === "-" ? -1n : 1n);
  return Number.isSafeInteger(Number(value)) ? Number(value) : value;
}

export function readFloat(text: string): number | undefined {
  if (/^([-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN))$/.test(text)) return Number.NaN;
  const digits = text.replaceAll(text.startsWith(".") ? /(?<=\d)_(?=\d)/g : "_", "");
  const isFloat = /^[-+]?(\.\d+|\d+(\.\d*)?)(e[-+]?\d+)?$/i.test(digits);
  return isFloat && Number.isFinite(Number(digits)) ? Number(digits) : undefined;
}
