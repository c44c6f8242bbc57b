// The script runs on folders that stand for a node's cgroups and volumes. The test plays the kernel and the kubelet.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect } from "chai";
import { root } from "../../../scripts/run.js";
import { writeFiles } from "../../support/kustomize.js";
import { skip } from "../../support/programs.js";
import { scratchFolder } from "../../support/scratch.js";

describe("removing a reset's leftovers from a node", () => {
  const scratch = scratchFolder();
  const POD = "cgroup/kubepods.slice/kubepods-podaa_11.slice";
  const PROCESSES = `${POD}/container.scope/cgroup.procs`;
  let deleted;
  let other;

  function removeLeftovers() {
    const script = readFileSync(join(root, "provider/node-files/kubernetes/remove-leftovers"), "utf8")
      .replace("/sys/fs/cgroup", join(scratch.path, "cgroup"))
      .replace("/var/lib/localcluster/volumes", join(scratch.path, "volumes"))
      .replace(/^quiet_seconds=\d+/m, "quiet_seconds=1");
    const running = promisify(execFile)("sh", ["-c", script, "remove-leftovers", "5", "pvc-kept"]);
    running.child.stdin.end("aa-11\n");
    return running;
  }
  beforeEach(function () {
    if (process.platform === "win32") skip(this, "it needs a shell");
    [deleted, other] = [spawn("sleep", ["60"]), spawn("sleep", ["60"])];
    writeFiles(scratch.path, {
      [PROCESSES]: `${deleted.pid}\n`,
      "cgroup/kubepods.slice/kubepods-podbb_22.slice/cgroup.procs": `${other.pid}\n`,
      "volumes/pvc-kept/file": "",
      "volumes/pvc-later/file": "",
      "volumes/not-a-volume": "",
      "volumes/shared/pvc-kept/file": "",
      "volumes/shared/pvc-later/file": "",
    });
  });
  afterEach(() => [deleted, other].map((each) => each?.kill()));

  const kubelets = {
    "removes its cgroup": () => rmSync(join(scratch.path, POD), { recursive: true }),
    "cannot unmount its volumes": () => writeFileSync(join(scratch.path, PROCESSES), ""),
  };
  for (const [title, kubelet] of Object.entries(kubelets)) {
    it(`kills a deleted pod and deletes the later volumes, when the kubelet ${title}`, async () => {
      await Promise.all([removeLeftovers(), once(deleted, "exit").then(kubelet)]);
      expect([deleted.signalCode, other.signalCode]).to.deep.equal(["SIGKILL", null]);
      expect(readdirSync(join(scratch.path, "volumes"))).to.deep.equal(["not-a-volume", "pvc-kept", "shared"]);
      expect(readdirSync(join(scratch.path, "volumes/shared"))).to.deep.equal(["pvc-kept"]);
    });
  }
});
