// Follows the guest's containers: their published ports appear on loopback, as with Docker Desktop.
import { createInterface } from "node:readline";
import type Docker from "dockerode";
import { LABELS } from "../../provider/engine/drivers/docker/owned.js";
import type { Guest } from "./guest.js";
import { MOST_NODES } from "./layout.js";

const roleOf = ({ Labels }: Docker.ContainerInfo) => Labels[LABELS.role] ?? Labels["io.x-k8s.kind.role"];

/** Runs well before a new node's kubelet does. */
async function keepToLimits(docker: Docker, running: Docker.ContainerInfo[]) {
  for (const [role, most] of Object.entries(MOST_NODES)) {
    const oldestFirst = running.filter((each) => roleOf(each) === role).sort((a, b) => a.Created - b.Created);
    for (const { Id, Names } of oldestFirst.slice(most)) {
      console.error(`The lab carries ${most} ${role} nodes at most, and has stopped ${Names[0]}.`);
      await docker.getContainer(Id).stop({ t: 0 });
    }
  }
}

/** Goes on until the guest's engine stops. */
export async function followContainers(guest: Guest, docker: Docker) {
  const open = new Set<number>();
  const ask = (verb: string, port: number) => guest.ssh("-O", verb, "-L", `127.0.0.1:${port}:127.0.0.1:${port}`);

  async function catchUp() {
    const running = await docker.listContainers();
    await keepToLimits(docker, running);
    const published = running.flatMap(({ Ports }) => Ports).filter((each) => each.PublicPort && each.Type === "tcp");
    const desired = new Set(published.map(({ PublicPort }) => PublicPort));
    for (const port of open) if (!desired.has(port)) await ask("cancel", port).then(() => open.delete(port));
    for (const port of desired) if (!open.has(port)) await ask("forward", port).then(() => open.add(port));
  }

  const events = await docker.getEvents({ filters: { type: ["container"], event: ["start", "die", "died"] } });
  let done = catchUp();
  // Calls fail while the guest goes down.
  const lines = createInterface({ input: events }).on("error", () => undefined);
  lines.on("line", () => {
    done = done.then(catchUp).catch(() => undefined);
  });
  await done;
}
