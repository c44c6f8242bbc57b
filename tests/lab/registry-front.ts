// Makes the mirror's registry behave like a public one: it demands a token, redirects blobs, and is busy now and then.
import { randomUUID } from "node:crypto";
import { createServer, request as forward } from "node:http";
import { pipeline } from "node:stream";
import { FILES_PORT, MIRROR, REGISTRY, REGISTRY_BACKEND } from "./layout.js";

const BUSY_EVERY = 25;

export function serveRegistryFront() {
  const token = randomUUID();
  let requests = 0;
  return createServer((request, response) => {
    const { method, url = "", headers } = request;
    if (url.startsWith("/token")) return response.end(JSON.stringify({ token }));
    if (headers.authorization !== `Bearer ${token}`) {
      const repository = /^\/v2\/(.+)\/(manifests|blobs)\//.exec(url)?.[1];
      const scope = repository ? `,scope="repository:${repository}:pull"` : "";
      const challenge = `Bearer realm="http://${headers.host}/token",service="lab"${scope}`;
      return response.writeHead(401, { "www-authenticate": challenge }).end();
    }
    // Docker, and a registry that is a cache, give up at the first 429.
    const isPatient = /^(undici|node|containerd)/.test(headers["user-agent"] ?? "");
    if (isPatient && ++requests % BUSY_EVERY === 0) return response.writeHead(429, { "retry-after": "1" }).end();
    const digest = method === "GET" && /\/blobs\/sha256:(\w{64})/.exec(url)?.[1];
    if (digest) return response.writeHead(307, { location: `http://${MIRROR}:${FILES_PORT}/blobs/${digest}` }).end();

    const passed = forward(`http://${REGISTRY_BACKEND}${url}`, { method, headers }, (answer) =>
      pipeline(answer, response.writeHead(answer.statusCode ?? 502, answer.headers), () => undefined),
    );
    return pipeline(request, passed, (error) => error && response.destroy());
  }).listen(Number(REGISTRY.split(":")[1]), MIRROR);
}
