// The QEMU that this machine has, and how fast it can run a guest.
import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { open } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import semver from "semver";
import { codeOf, PermanentError } from "../../base/errors.js";
import type { Architecture } from "../../sources/releases.js";

type Accelerator = "kvm" | "hvf" | "tcg";

export interface Qemu {
  readonly architecture: Architecture;
  readonly accelerator: Accelerator;
  readonly program: string;
  /** UEFI, for arm64. A PC has its BIOS built in. */
  readonly firmware?: string;
}

const PROGRAMS = { amd64: "qemu-system-x86_64", arm64: "qemu-system-aarch64" };
const ARCHITECTURES: Partial<Record<NodeJS.Architecture, Architecture>> = { x64: "amd64", arm64: "arm64" };
const DEBIAN_PACKAGES = { amd64: "qemu-system-x86 qemu-utils", arm64: "qemu-system-arm qemu-efi-aarch64 qemu-utils" };
/** Distributions package it apart from QEMU. */
const PACKAGED_FIRMWARE = ["/usr/share/qemu-efi-aarch64/QEMU_EFI.fd", "/usr/share/edk2/aarch64/QEMU_EFI.fd"];
const ACCELERATOR_VARIABLE = "LOCALCLUSTER_QEMU_ACCELERATOR";

export async function outputOf(program: string, args: string[], env: NodeJS.ProcessEnv): Promise<string> {
  return (await promisify(execFile)(program, args, { env, timeout: 600_000 })).stdout;
}

function lacking(what: string, architecture: Architecture): PermanentError {
  const advice =
    process.platform === "darwin"
      ? "Run `brew install qemu`."
      : `On Debian or Ubuntu, run \`apt-get install ${DEBIAN_PACKAGES[architecture]}\`.`;
  return new PermanentError(`driver: "qemu" needs ${what}. ${advice}`);
}

async function hasHypervisor(env: NodeJS.ProcessEnv): Promise<boolean> {
  try {
    if (process.platform === "darwin") {
      return (await outputOf("/usr/sbin/sysctl", ["-n", "kern.hv_support"], env)).trim() === "1";
    }
    await (await open("/dev/kvm", "r+")).close();
    return true;
  } catch (error) {
    // The system's error, or sysctl's exit code.
    if (!(error instanceof Error && "code" in error)) throw error;
    return false;
  }
}

async function chooseAccelerator(builtIn: string[], env: NodeJS.ProcessEnv): Promise<Accelerator> {
  const native = process.platform === "darwin" ? "hvf" : "kvm";
  const asked = env[ACCELERATOR_VARIABLE];
  if (asked === "tcg" || asked === native) return asked;
  if (asked) throw new PermanentError(`${ACCELERATOR_VARIABLE}: must be "${native}" or "tcg" on this machine.`);
  return builtIn.includes(native) && (await hasHypervisor(env)) ? native : "tcg";
}

export async function requireQemu(env: NodeJS.ProcessEnv): Promise<Qemu> {
  const architecture = ARCHITECTURES[process.arch];
  // Node.js cannot reach QEMU's unix sockets on Windows, where QEMU also shares no folders.
  if (process.platform === "win32" || !architecture) {
    throw new PermanentError('driver: "qemu" needs Linux or macOS, on amd64 or arm64. On Windows, run it in WSL 2.');
  }
  const program = PROGRAMS[architecture];
  const ask = async (whom: string, ...args: string[]): Promise<string[]> => {
    const output = await outputOf(whom, args, env).catch((error: unknown) => {
      throw codeOf(error) === "ENOENT" ? lacking(`${whom} on PATH`, architecture) : error;
    });
    return output.split("\n").map((line) => line.trim());
  };

  const [version = ""] = await ask(program, "--version");
  const found = semver.coerce(version) ?? "0.0.0";
  // The first with network links over unix sockets.
  if (semver.lt(found, "7.2.0")) {
    throw new PermanentError(`driver: "qemu" needs QEMU 7.2 or later, but ${program} is ${found}. Upgrade it.`);
  }
  await ask("qemu-img", "--version");
  const accelerator = await chooseAccelerator(await ask(program, "-accel", "help"), env);
  if (architecture === "amd64") return { architecture, accelerator, program };

  const folders = (await ask(program, "-L", "help")).filter(Boolean);
  const places = [...folders.map((each) => join(each, "edk2-aarch64-code.fd")), ...PACKAGED_FIRMWARE];
  const firmware = places.find(existsSync);
  if (!firmware) throw lacking("UEFI firmware for arm64", architecture);
  return { architecture, accelerator, program, firmware };
}
