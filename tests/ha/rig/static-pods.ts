import { type ChildProcess, spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { closeSync, existsSync, mkdirSync, openSync, readdirSync, readFileSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { load } from "js-yaml";
import { hasEnded } from "../../support/daemon.js";

const MANIFESTS = "/etc/kubernetes/manifests";
const BACKOFF_MS = 1000;

const running = new Map<string, { text: string; child: ChildProcess; since: number }>();

/** The program of the image's version, with its log where a kubelet would put it. */
function start(text: string) {
  const { metadata, spec } = load(text);
  const [{ name, image, command }] = spec.containers;
  const uid = createHash("sha256").update(text).digest("hex").slice(0, 32);
  const logs = `/var/log/pods/kube-system_${metadata.name}-${hostname()}_${uid}/${name}`;
  mkdirSync(logs, { recursive: true });
  const log = openSync(join(logs, `${readdirSync(logs).length}.log`), "w");
  const PATH = `${process.env.IMAGES}/${image.split(":v")[1]}:${process.env.PATH}`;
  const child = spawn(command[0], command.slice(1), { stdio: ["ignore", log, log], env: { ...process.env, PATH } });
  closeSync(log);
  return child;
}

/** Keeps each manifest's command running as a plain process, and returns the pods. */
export function runStaticPods() {
  const isOn = existsSync(MANIFESTS) && !existsSync("/run/kubelet-stopped");
  const files = isOn ? readdirSync(MANIFESTS).filter((name) => /^[^.].*\.yaml$/.test(name)) : [];
  for (const [file, { child }] of running) if (!files.includes(file)) child.kill("SIGKILL");
  return files.map((file) => {
    const text = readFileSync(join(MANIFESTS, file), "utf8");
    const current = running.get(file);
    if (current && !hasEnded(current.child)) {
      if (current.text !== text) current.child.kill("SIGKILL");
    } else if (!current || Date.now() - current.since > BACKOFF_MS) {
      running.set(file, { text, child: start(text), since: Date.now() });
    }
    return load(text);
  });
}
