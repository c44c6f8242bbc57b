// The /etc and the homes of the test machine.
import { execFileSync } from "node:child_process";
import { chownSync, mkdirSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { dirname, join } from "node:path";

const FREE = "ALL=(ALL) NOPASSWD: ALL";
export const ACCOUNTS = {
  root: { id: 0, shell: "/bin/bash", sudo: "" },
  deploy: { id: 61_001, shell: "/bin/bash", sudo: FREE },
  typist: { id: 61_002, shell: "/bin/sh", sudo: "ALL=(ALL) ALL" },
  guest: { id: 61_003, shell: "/bin/sh", sudo: "ALL=(ALL) NOPASSWD: /usr/bin/id" },
  fish: { id: 61_004, shell: "/usr/bin/fish", sudo: FREE },
  tcsh: { id: 61_005, shell: "/usr/bin/tcsh", sudo: FREE },
  terminal: { id: 61_006, shell: "/bin/sh", sudo: FREE },
  sshd: { id: 61_007, shell: "/usr/sbin/nologin", sudo: "" },
};

const CHATTER = "echo welcome; /bin/sh -c 'printf warning >&2'; umask 077\n";
const PAM = "auth required pam_unix.so nodelay\naccount required pam_unix.so\nsession required pam_permit.so\n";

export function writeAccounts(directory: string, password: string) {
  const hash = `${execFileSync("openssl", ["passwd", "-6", "-stdin"], { input: password })}`.trim();
  const accounts = Object.entries(ACCOUNTS).map(([name, account]) => ({ name, ...account }));
  const lines = (line: (account: (typeof accounts)[number]) => string) => `${accounts.map(line).join("\n")}\n`;
  const files = {
    "etc/passwd": lines(({ name, id, shell }) => `${name}:x:${id}:${id}::${directory}/home/${name}:${shell}`),
    "etc/group": lines(({ name, id }) => `${name}:x:${id}:`),
    "etc/shadow": lines(({ name }) => `${name}:${hash}:19000:0:99999:7:::`),
    "etc/sudoers": `Defaults use_pty, !lecture\nDefaults:terminal requiretty\n${lines(({ name, sudo }) => sudo && `${name} ${sudo}`)}`,
    "etc/pam.d/sshd": PAM,
    "etc/pam.d/sudo": PAM,
    // No name is ever asked of a DNS server.
    "etc/nsswitch.conf": "passwd: files\ngroup: files\nshadow: files\nhosts: files\n",
    "etc/hosts": `127.0.0.1 localhost ${hostname()}\n`,
    "home/deploy/.bashrc": CHATTER,
    "home/tcsh/.cshrc": CHATTER,
    "etc/fish/config.fish": CHATTER,
  };
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(directory, path)), { recursive: true });
    writeFileSync(join(directory, path), text, { mode: /shadow|sudoers/.test(path) ? 0o440 : 0o644 });
  }
  for (const { name, id } of accounts) {
    mkdirSync(join(directory, "home", name), { recursive: true });
    chownSync(join(directory, "home", name), id, id);
  }
}
