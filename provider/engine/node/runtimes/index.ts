import type { RuntimeName } from "../../spec/runtime.js";
import { containerd } from "./containerd.js";
import { crio } from "./cri-o.js";
import { docker } from "./docker.js";
import type { Runtime } from "./runtime.js";

export const RUNTIMES: Record<RuntimeName, Runtime> = { containerd, "cri-o": crio, docker };
