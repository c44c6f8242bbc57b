// An engine on a socket of its own, which keeps networks, volumes and containers and runs nothing.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { archiveOf } from "../../../../provider/engine/base/archive.js";
import { LABELS } from "../../../../provider/engine/drivers/docker/owned.js";

export const docker = (ID: string) => () => ({ ID });
export const podman = (Name: string) => () => ({
  ID: randomUUID(),
  Name,
  DockerRootDir: "/var/lib/containers/storage",
  BuildahVersion: "1.39.3",
});

export async function mockEngine(info: () => object) {
  const directory = mkdtempSync(join(tmpdir(), "engine-"));
  const engine = {
    host: `unix://${join(directory, "sock")}`,
    info,
    networks: [],
    volumes: [],
    containers: [],
    images: [],
    /** The files that every container has, by their paths. */
    files: {},
    /** Each request that is not a reading. */
    writes: [] as string[],
    holdNodeOf(clusterId: string) {
      engine.volumes.push({ Name: "node", Labels: { [LABELS.clusterId]: clusterId, [LABELS.slot]: "10" } });
    },
    stop() {
      server.close().closeAllConnections();
      rmSync(directory, { recursive: true, force: true });
    },
  };
  const server = createServer(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url, "http://engine");
    const { label = [] } = JSON.parse(searchParams.get("filters") ?? "{}");
    const chosen = (all) =>
      all.filter(({ Labels }) =>
        label
          .map((each) => each.split("="))
          .every(([key, value = Labels[key]]) => key in Labels && Labels[key] === value),
      );
    const [, kind, name] = pathname.split("/");
    if (request.method !== "GET") engine.writes.push(`${request.method} ${pathname}`);
    if (request.method === "DELETE") engine[kind] = engine[kind].filter(({ Name }) => Name !== name);
    if (pathname === "/networks/create") {
      const network = await json(request);
      engine.networks.push({ ...network, Id: network.Name });
    }
    const path = searchParams.get("path");
    if (path in engine.files) return archiveOf([{ path: "file", content: engine.files[path] }]).pipe(response);
    const answers = {
      "/images/json": chosen(engine.images),
      "/info": { OSType: "linux", Architecture: "x86_64", CgroupVersion: "2", ...engine.info() },
      "/networks": chosen(engine.networks),
      "/volumes": { Volumes: chosen(engine.volumes) },
      "/containers/json": chosen(engine.containers),
    };
    response.statusCode =
      { POST: name === "create" ? 201 : 204, DELETE: 204 }[request.method] ?? (pathname in answers ? 200 : 404);
    response.end(JSON.stringify(answers[pathname] ?? {}));
  }).listen(join(directory, "sock"));
  await once(server, "listening");
  return engine;
}
