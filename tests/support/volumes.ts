import { affinityTo, PERSISTENT_VOLUMES } from "../../provider/agent/contract.js";
import type { ApiServer } from "./api-server.js";

/** A volume of the claim `default/<name>`, in `phase`. The server must have no controllers, which would change that. */
export async function createVolume({ client }: ApiServer, name: string, { node = "", phase = "Bound", ...spec } = {}) {
  const signal = AbortSignal.timeout(30_000);
  const body = {
    metadata: { name: `pv-${name}` },
    spec: {
      ...{ accessModes: ["ReadWriteOnce"], capacity: { storage: "1Mi" }, claimRef: { namespace: "default", name } },
      ...(node && { local: { path: `/var/${name}` }, nodeAffinity: affinityTo(node) }),
      ...spec,
    },
  };
  await client.send("POST", PERSISTENT_VOLUMES, { signal, body });
  await client.merge(`${PERSISTENT_VOLUMES}/pv-${name}/status`, { status: { phase } }, signal);
}
