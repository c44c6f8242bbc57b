import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";

/** Serves `routes` on loopback: bytes as they are, or a listener's answer. It notes the paths that were asked for. */
export async function serveRoutes(routes: Record<string, string | Buffer | RequestListener>) {
  const asked: string[] = [];
  const server = createServer((request, response) => {
    const path = `${request.url}`;
    const route = routes[path];
    asked.push(path);
    if (typeof route === "function") route(request, response);
    else response.writeHead(route === undefined ? 404 : 200).end(route);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { url: `http://127.0.0.1:${server.address().port}`, asked, close: () => server.close().closeAllConnections() };
}
