import type { FoundCluster, LogReaders } from "../management.js";
import type { Engine } from "./engine.js";
import { Owned } from "./owned.js";

/** For a summary of the cluster and its engine, and the output of each of its containers. */
export async function logReaders(
  engine: Engine,
  { identity, nodes }: Pick<FoundCluster, "identity" | "nodes">,
  lines: number,
): Promise<LogReaders> {
  const containers = await new Owned(engine, identity.clusterId).containers();
  const logs = containers.map(({ Id, Names }) => [
    `containers${Names[0]}.log`,
    async () => {
      const framed = await engine.api.getContainer(Id).logs({ stdout: true, stderr: true, tail: lines });
      // Without a terminal, each line comes behind a header of eight bytes.
      // biome-ignore lint/suspicious/noControlCharactersInRegex: the header is binary
      return Buffer.from(framed.toString("latin1").replace(/[\x01\x02]\0\0\0[\s\S]{4}/g, ""), "latin1").toString();
    },
  ]);
  const summary = async (): Promise<string> => {
    const { ServerVersion, OperatingSystem, KernelVersion, CgroupVersion, Driver } = await engine.api.info();
    const { architecture, cpus, memory } = engine;
    const about = { ServerVersion, OperatingSystem, KernelVersion, CgroupVersion, Driver, architecture, cpus, memory };
    const listed = containers.map(({ Names, Image, Status }) => [Names[0], Image, Status]);
    return JSON.stringify({ identity, nodes, engine: about, containers: listed }, undefined, 2);
  };
  return { "cluster.json": summary, ...Object.fromEntries(logs) };
}
