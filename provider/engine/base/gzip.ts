// Compressed text, for places that take only text: a state, a ConfigMap, a resource's arguments.
import { gunzipSync, gzipSync, type ZlibOptions } from "node:zlib";

export const toGzipBase64 = (text: string, options?: ZlibOptions): string => gzipSync(text, options).toString("base64");

export const fromGzipBase64 = (encoded: string): string => gunzipSync(Buffer.from(encoded, "base64")).toString();
