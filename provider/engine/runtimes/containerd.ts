import { stringify } from "smol-toml";
import type { ArchiveEntry } from "../archive.js";
import type { Runtime } from "./runtime.js";

const REGISTRIES = "/etc/containerd/certs.d";

export const containerd: Runtime = {
  unit: "containerd",
  socket: "unix:///run/containerd/containerd.sock",
  packages: ["containerd", "runc"],

  configuration(pauseImage): ArchiveEntry[] {
    const cri = {
      sandbox_image: pauseImage,
      // Network addons install their plugins here, so Debian's are linked in.
      cni: { bin_dir: "/opt/cni/bin" },
      registry: { config_path: REGISTRIES },
      containerd: {
        discard_unpacked_layers: true,
        runtimes: { runc: { runtime_type: "io.containerd.runc.v2", options: { SystemdCgroup: true } } },
      },
    };
    // containerd 2 still reads version 2.
    const content = stringify({ version: 2, plugins: { "io.containerd.grpc.v1.cri": cri } });
    return [{ path: "/etc/containerd/config.toml", content }];
  },

  mirrors(mirrors): ArchiveEntry[] {
    return Object.entries(mirrors).map(([registry, url]) => ({
      path: `${REGISTRIES}/${registry}/hosts.toml`,
      content: stringify({ host: { [url]: { capabilities: ["pull", "resolve"] } } }),
    }));
  },
};
