import { type ChildProcess, spawn } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { load } from "js-yaml";
import { hasEnded } from "../../support/daemon.js";

const MANIFESTS = "/etc/kubernetes/manifests";
const BACKOFF_MS = 1000;

const running = new Map<string, { text: string; child: ChildProcess; since: number }>();

/** Keeps each manifest's command running as a plain process, and returns the pods. */
export function runStaticPods() {
  const files = existsSync(MANIFESTS) ? readdirSync(MANIFESTS).filter((name) => name.endsWith(".yaml")) : [];
  return files.map((file) => {
    const text = readFileSync(join(MANIFESTS, file), "utf8");
    const pod = load(text);
    const current = running.get(file);
    if (current && !hasEnded(current.child)) {
      if (current.text !== text) current.child.kill("SIGKILL");
    } else if (!current || Date.now() - current.since > BACKOFF_MS) {
      const [command, ...args] = pod.spec.containers[0].command;
      running.set(file, { text, child: spawn(command, args, { stdio: "inherit" }), since: Date.now() });
    }
    return pod;
  });
}
