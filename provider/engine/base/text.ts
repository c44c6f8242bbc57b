import { readFileSync } from "node:fs";
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";

const NOT_TEXT = "it is not UTF-8 text, nor UTF-16 with a byte order mark. Save it as UTF-8";

/** Throws, with a message that can follow a file's name, rather than return wrong text. */
export function decodeText(bytes: Uint8Array): string {
  try {
    const text = new TextDecoder(getBOMEncoding(bytes) ?? "utf-8", { fatal: true }).decode(bytes);
    // UTF-16 without its mark is valid UTF-8, but full of NULs.
    if (!text.includes("\0")) return text;
  } catch (error) {
    if (!(error instanceof TypeError)) throw error;
  }
  throw new Error(NOT_TEXT);
}

/** Reads a text file that a user wrote. */
export const readTextFile = (path: string): string => decodeText(readFileSync(path));
