import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { expect } from "chai";
import { load } from "js-yaml";
import { globSync } from "tinyglobby";
import { defaultsPatches, podsWithDefaults } from "../../../../provider/engine/node/kubeadm/defaults.js";
import { needProgram } from "../../../support/programs.js";
import { scratchFolder } from "../../../support/scratch.js";

for (const set of ["oldest", "current"] as const) {
  describe(`our defaults for static pods, applied by the ${set} kubeadm`, () => {
    const [patches, dryRuns] = [scratchFolder(), scratchFolder()];

    function containersWith(context: Mocha.Context, apiServer: object) {
      const kubeadm = needProgram(context, "kubeadm", set);
      const version = `${execFileSync(kubeadm, ["version", "-o", "short"])}`.trim().slice(1);
      for (const { path, content } of defaultsPatches({ version, flags: { apiServer } }))
        writeFileSync(join(patches.path, basename(path)), content);
      const config = join(dryRuns.path, "config.yaml");
      const apiVersion = `kubeadm.k8s.io/${set === "oldest" ? "v1beta3" : "v1beta4"}`;
      const init = {
        localAPIEndpoint: { advertiseAddress: "192.0.2.1" },
        nodeRegistration: { name: "a", criSocket: "unix:///none" },
        patches: { directory: patches.path },
      };
      const documents = [
        { apiVersion, kind: "InitConfiguration", ...init },
        { apiVersion, kind: "ClusterConfiguration", kubernetesVersion: `v${version}` },
      ];
      writeFileSync(config, documents.map((each) => JSON.stringify(each)).join("\n---\n"));
      return podsWithDefaults(version).map((name) => {
        const phase = name === "etcd" ? ["etcd", "local"] : ["control-plane", name.replace("kube-", "")];
        const env = { KUBEADM_INIT_DRYRUN_DIR: dryRuns.path };
        execFileSync(kubeadm, ["init", "phase", ...phase, "--dry-run", `--config=${config}`], { env, stdio: "pipe" });
        const [file] = globSync(`**/${name}.yaml`, { cwd: dryRuns.path, absolute: true });
        return load(readFileSync(file, "utf8")).spec.containers[0];
      });
    }

    it("slow only probes that exist, and leave a flag of the user's alone", function () {
      const containers = containersWith(this, { "watch-cache-sizes": ["pods#0"] });
      for (const { name, readinessProbe } of containers)
        expect(readinessProbe, name).to.include({ periodSeconds: 10 }).and.have.property("httpGet");
      expect(containers[0].command.at(-1)).to.equal("--shutdown-watch-termination-grace-period=1s");
      expect(containers[0].command.join()).not.to.include("watch-cache");
    });
  });
}
