// Debian's packages, by default sshd, sudo and shells. They are only unpacked: installing would add accounts and start a server.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
} from "node:fs";
import { join } from "node:path";
import { run } from "../../../../scripts/run.js";
import { aptGet, testCache } from "../../../support/programs.js";

const PACKAGES = ["openssh-server", "openssh-client", "sudo", "fish", "tcsh"];

/** The folder that holds their /usr and /etc, with the libraries that this machine lacks. */
export async function unpackedPackages(name = "ssh", packages = PACKAGES) {
  const release = createHash("sha256").update(`${packages}${readFileSync("/etc/os-release")}`);
  const directory = join(testCache, `${name}-${release.digest("hex").slice(0, 12)}`);
  if (existsSync(directory)) return directory;

  console.error(`Unpacking ${packages.join(" ")}`);
  mkdirSync(testCache, { recursive: true });
  const work = mkdtempSync(`${directory}.partial-`);
  const [archives, root] = [join(work, "archives"), join(work, "root")];
  try {
    mkdirSync(join(archives, "partial"), { recursive: true });
    for (const name of ["bin", "sbin", "lib"]) {
      mkdirSync(join(root, "usr", name), { recursive: true });
      symlinkSync(`usr/${name}`, join(root, name));
    }
    const only = ["--download-only", "--reinstall", "--no-install-recommends"];
    const settings = [`Dir::Cache::archives=${archives}`, "Debug::NoLocking=1", "APT::Sandbox::User=root"];
    await run(aptGet("update"), { stdio: ["ignore", "ignore", "inherit"] });
    await run(aptGet("install", "-y", ...only, ...settings.flatMap((each) => ["-o", each]), ...packages), {
      stdio: ["ignore", "ignore", "inherit"],
    });
    for (const file of readdirSync(archives).filter((name) => name.endsWith(".deb"))) {
      const input = execFileSync("dpkg-deb", ["--fsys-tarfile", join(archives, file)], { maxBuffer: 2 ** 28 });
      execFileSync("tar", ["--extract", "--keep-directory-symlink", "--directory", root], { input });
    }
    if (!existsSync(directory)) renameSync(root, directory);
    return directory;
  } finally {
    rmSync(work, { recursive: true, force: true });
  }
}
