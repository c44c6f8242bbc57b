// A company's kind of authority: an RSA intermediate under a root, made by the real openssl.
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

export function companyAuthority() {
  const cwd = mkdtempSync(join(tmpdir(), "localcluster-openssl-"));
  function make(name: string, subject: string, isAuthority: boolean, issuer?: string) {
    const files = [
      "-keyout",
      `${name}.key`,
      "-out",
      `${name}.crt`,
      ...(issuer ? ["-CA", `${issuer}.crt`, "-CAkey", `${issuer}.key`] : []),
    ];
    const about = ["-subj", subject, "-days", "900", "-addext", `basicConstraints=critical,CA:${isAuthority}`];
    execFileSync("openssl", ["req", "-x509", "-newkey", "rsa:2048", "-nodes", ...files, ...about], {
      cwd,
      stdio: "pipe",
    });
    const [cert, key] = ["crt", "key"].map((ending) => readFileSync(join(cwd, `${name}.${ending}`), "utf8"));
    return { cert, key };
  }
  try {
    const root = make("root", "/CN=Example Root", true);
    const own = make("own", "/CN=Example Clusters", true, "root");
    return {
      root,
      own,
      chain: { cert: own.cert + root.cert, key: own.key },
      stranger: make("stranger", "/O=system:masters/CN=stranger", false, "root"),
    };
  } finally {
    rmSync(cwd, { recursive: true });
  }
}
