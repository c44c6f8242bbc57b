// Gives Helm the proxy and the authorities that our own downloads use.
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Operation } from "../../base/operation.js";
import { noProxyVariable } from "../../sources/no-proxy.js";
import { TRUST_ADVICE, withDefaultCas } from "../../sources/route.js";

export function withProxyVariables({ env, outbound }: Operation): NodeJS.ProcessEnv {
  const proxy = outbound?.proxy;
  if (proxy === undefined) return env;
  const others = Object.entries(env).filter(([name]) => !/^(https?|no|all)_proxy$/i.test(name));
  const own = proxy && {
    HTTP_PROXY: proxy.http,
    HTTPS_PROXY: proxy.https,
    NO_PROXY: noProxyVariable(proxy.noProxy, ["localhost"]),
  };
  return { ...Object.fromEntries(others), ...own };
}

/** Where Go looks for authorities on Linux, unless it is told otherwise. */
const USUAL_FOLDERS = "/etc/ssl/certs:/etc/pki/tls/certs";

/** Writes the authorities under `scratch`. On macOS and Windows, Helm reads no variable for them, so it gets a file. */
export async function trustFor(
  scratch: string,
  { env, outbound }: Operation,
): Promise<{ env: NodeJS.ProcessEnv; caFile?: string }> {
  if (!outbound?.authorities) return { env: {} };
  const folder = join(scratch, "authorities");
  const caFile = join(folder, "authorities.pem");
  await mkdir(folder);
  await writeFile(caFile, withDefaultCas(outbound.authorities, env));
  if (process.platform !== "linux") return { env: {}, caFile };
  return { env: { SSL_CERT_DIR: `${folder}:${env.SSL_CERT_DIR || USUAL_FOLDERS}` } };
}

/** The setting to look at, when Helm's error is about the way to a server. */
export function adviceFor(message: string): string {
  if (/x509: .*(unknown authority|not trusted)/.test(message)) return `\n${TRUST_ADVICE}`;
  // Go reports a refused tunnel as the bare words of the proxy's status, after the URL.
  const isProxy = /proxyconnect|Proxy Authentication Required|": (Unauthorized|Forbidden|Access denied)/.test(message);
  return isProxy ? "\nCorrect proxy and its login, or add this host to proxy.noProxy." : "";
}
