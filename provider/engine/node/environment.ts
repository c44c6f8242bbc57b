// The proxy and CA settings for a host's package manager, runtime and kubelet.
import type { ArchiveEntry } from "../base/archive.js";
import type { ProxySettings } from "../base/outbound.js";
import { shellVariables } from "../base/shell-quoting.js";
import { hostAndPort, portOf } from "../base/subnets.js";
import { isOnLoopback, noProxyVariable } from "../sources/no-proxy.js";
import { MACHINE_NAME } from "../spec/drivers.js";
import { type Identity, internalEndpoint } from "../spec/identity.js";
import { certificatesIn } from "../spec/user-files.js";
import { PATHS } from "./paths.js";

export interface ProxyAndCa {
  readonly proxy?: ProxySettings;
  /** In PEM. */
  readonly authorities?: string;
}

export const ENVIRONMENT_PATHS = [`${PATHS.settings}/environment`, `${PATHS.settings}/authorities`] as const;

/** What is inside the cluster. `peers` are addresses and names that no subnet of it covers. */
export const clusterNoProxy = (identity: Identity, peers: readonly string[] = []): string[] => [
  ...["localhost", "127.0.0.1", "::1", ".localcluster.internal", ".svc", `.${identity.dnsDomain}`],
  internalEndpoint(identity).host,
  ...[...identity.nodeSubnet, ...identity.podSubnet, ...identity.serviceSubnet, ...peers],
];

/** `machine` is the user's machine as the host knows it. */
export function proxyVariables(
  proxy: ProxySettings,
  excluded: readonly string[],
  machine = MACHINE_NAME,
): Record<string, string> {
  const reached = (url: string): string => {
    if (!isOnLoopback(url)) return url;
    const parsed = new URL(url);
    const { protocol, username, password } = parsed;
    const login = username && `${username}${password && `:${password}`}@`;
    return `${protocol}//${login}${hostAndPort(machine, portOf(parsed))}`;
  };
  const variables = {
    ...(proxy.http && { http_proxy: reached(proxy.http) }),
    ...(proxy.https && { https_proxy: reached(proxy.https) }),
    no_proxy: noProxyVariable(proxy.noProxy, excluded),
  };
  // Programs differ on the case that they read.
  return Object.fromEntries(
    Object.entries(variables).flatMap(([name, value]) => [
      [name, value],
      [name.toUpperCase(), value],
    ]),
  );
}

/** `with-environment` reads these. The host's own CA store is left as it is. */
export function environmentFiles(
  { proxy, authorities }: ProxyAndCa,
  excluded: readonly string[],
  machine?: string,
): ArchiveEntry[] {
  const [file, folder] = ENVIRONMENT_PATHS;
  const variables = {
    ...(proxy && proxyVariables(proxy, excluded, machine)),
    ...(authorities && { SSL_CERT_DIR: folder }),
  };
  return [
    { path: file, content: shellVariables(variables), mode: 0o600 },
    ...certificatesIn(authorities ?? "").map((content, index) => ({ path: `${folder}/${index}.pem`, content })),
  ];
}
