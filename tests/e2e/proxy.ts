// The lab's mirror as a company's site: behind a real proxy, on https, with a certificate from a private authority.
import { request } from "node:http";
import { FILES_PORT, MIRROR, REGISTRY_BACKEND } from "../lab/layout.js";
import { companyNetwork, SITE } from "../support/proxy-network.js";

const passOn = (incoming, response) => {
  const { pathname, search } = new URL(incoming.url, "http://site");
  const server = pathname.startsWith("/v2/") ? REGISTRY_BACKEND : `${MIRROR}:${FILES_PORT}`;
  const { method, headers } = incoming;
  request(`http://${server}${pathname}${search}`, { method, headers }, (answer) =>
    answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
  )
    .on("error", () => response.destroy())
    .end();
};

/** `args` leave a cluster no way to its sources but the proxy, which it is told is at `address`. */
export async function behindProxy(context: Mocha.Context, address = MIRROR) {
  const network = await companyNetwork(context, new Proxy({}, { get: () => passOn }), "0.0.0.0");
  const site = `https://${SITE}`;
  const sources = {
    ...{ releases: `${site}/release`, packages: `${site}/debian`, baseImage: "debian:trixie-slim" },
    github: `${site}/github`,
    images: { "registry.k8s.io": site, "docker.io": site },
  };
  return {
    ...network,
    args: { proxy: network.proxy.replace("127.0.0.1", address), trustedCaCertificates: [network.ca], sources },
  };
}
