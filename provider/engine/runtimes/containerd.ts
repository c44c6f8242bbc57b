import { stringify } from "smol-toml";
import type { ArchiveEntry } from "../archive.js";
import { PATHS } from "../preparation/paths.js";
import { basicCredentials, type Endpoint, type Runtime } from "./runtime.js";

const hostSettings = ({ url, insecure, login }: Endpoint): object => ({
  capabilities: ["pull", "resolve"],
  ...(insecure && url.startsWith("https:") && { skip_verify: true }),
  // containerd adds /v2 to a path, which is wrong for one that holds it already.
  ...(/\/v2\//.test(new URL(url).pathname) && { override_path: true }),
  ...(login && { header: { authorization: `Basic ${basicCredentials(login)}` } }),
});

export const containerd: Runtime = {
  unit: "containerd",
  socket: "unix:///run/containerd/containerd.sock",
  packages: ["containerd", "runc"],

  configuration(pauseImage): ArchiveEntry[] {
    const cri = {
      sandbox_image: pauseImage,
      // Network addons install their plugins here, so Debian's are linked in.
      cni: { bin_dir: "/opt/cni/bin" },
      registry: { config_path: PATHS.registries },
      containerd: {
        discard_unpacked_layers: true,
        runtimes: { runc: { runtime_type: "io.containerd.runc.v2", options: { SystemdCgroup: true } } },
      },
    };
    // containerd 2 still reads version 2.
    const content = stringify({ version: 2, plugins: { "io.containerd.grpc.v1.cri": cri } });
    return [{ path: "/etc/containerd/config.toml", content }];
  },

  registries(routes): ArchiveEntry[] {
    return Object.entries(routes).map(([registry, endpoints]) => ({
      path: `${registry}/hosts.toml`,
      content: stringify({ host: Object.fromEntries(endpoints.map((each) => [each.url, hostSettings(each)])) }),
      mode: 0o600,
    }));
  },
};
