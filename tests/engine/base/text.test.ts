import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { readTextFile } from "../../../provider/engine/base/text.js";
import { readContext } from "../../../provider/engine/kubernetes/kubeconfig.js";
import { resolveSources } from "../../../provider/engine/spec/sources.js";
import { readCertificates } from "../../../provider/engine/spec/user-files.js";
import { knownKeys } from "../../../provider/engine/transport/ssh/known-hosts.js";
import { rendered } from "../../support/addons.js";
import { quietOperation } from "../../support/operation.js";
import { scratchFolder } from "../../support/scratch.js";

const utf16 = (text: string) => Buffer.from(text, "utf16le");
const READABLE = {
  "UTF-8": (text: string) => Buffer.from(text),
  "UTF-8 with a byte order mark": (text: string) => Buffer.from(`\uFEFF${text}`),
  "UTF-16 LE": (text: string) => utf16(`\uFEFF${text}`),
  "UTF-16 BE": (text: string) => utf16(`\uFEFF${text}`).swap16(),
};
const UNREADABLE = {
  "Latin-1": Buffer.from("a: grüß\n", "latin1"),
  "UTF-16 with no byte order mark": utf16("a: b\n"),
  "UTF-16 that is cut short": utf16("\uFEFFa: b\n").subarray(0, -1),
  "UTF-32": Buffer.from(Uint32Array.of(0xfeff, 0x61).buffer),
};

describe("a user's text file", () => {
  const scratch = scratchFolder();
  function save(bytes: Buffer) {
    writeFileSync(join(scratch.path, "file"), bytes);
    return join(scratch.path, "file");
  }

  for (const [name, encode] of Object.entries(READABLE)) {
    it(`is read in ${name}`, () => {
      expect(readTextFile(save(encode("grüß 😀 \uFFFD\r\n")))).to.equal("grüß 😀 \uFFFD\r\n");
    });
  }

  for (const [name, bytes] of Object.entries(UNREADABLE)) {
    it(`is refused in ${name}, with the argument, the cause and the fix`, async () => {
      const file = save(bytes);
      const readers = {
        "files[0]": () => rendered({ files: [file] }),
        kubeconfig: async () => readContext(file, undefined, "."),
        "security.oidc.ca": async () => readCertificates(file, "security.oidc.ca", "."),
        LOCALCLUSTER_SOURCES: () => resolveSources({}, quietOperation({ env: { LOCALCLUSTER_SOURCES: file } })),
      };
      for (const [argument, read] of Object.entries(readers)) {
        expect(await read().then(() => "accepted", String))
          .to.include(argument)
          .and.match(/is not UTF-8 .* Save it as UTF-8/);
      }
    });
  }

  it("gives the keys of known_hosts in each encoding, and past a comment in Latin-1", () => {
    const key = `ssh-ed25519 ${Buffer.from("\0\0\0\vssh-ed25519").toString("base64")}`;
    const files = Object.values(READABLE).map((encode) => encode(`box ${key}\r\n`));
    for (const bytes of [...files, Buffer.from(`# grüß\nbox ${key}\n`, "latin1")]) {
      expect(knownKeys([save(bytes), join(scratch.path, "absent")], "box").map((each) => each.key)).to.eql([key]);
    }
  });
});
