import { expect } from "chai";
import { problemsIn } from "../../../../provider/engine/cluster/management/logs/problems.js";
import { scrub } from "../../../../provider/engine/cluster/management/logs/scrub.js";

describe("an archive of logs", () => {
  it("has no secret that is known, or looks like one", () => {
    const lines = [
      "known hunter2",
      "-----BEGIN EC PRIVATE KEY-----\nhunter\n-----END EC PRIVATE KEY-----",
      "jwt eyJhunter.hunter.hunter",
      "join hunter.0123456789abcdef",
      "Authorization: Basic hunterhunter==",
      "http://user:hunter@proxy",
      '{"password":"hunter"} --token=hunter err="secret: \\"hunter\\""',
    ];
    expect(scrub(lines.join("\n"), ["hunter2"])).not.to.include("hunter");
    expect(scrub('secret "db" not found', [])).to.equal('secret "db" not found');
  });

  it("points at the last line of each kind of problem, the most likely cause first", () => {
    const log = [
      "connection refused",
      "pod 1 CrashLoopBackOff",
      "pod 2 CrashLoopBackOff",
      "write: no space left on device",
    ];
    expect(problemsIn({ "a.log": log.join("\n") }).map(({ place }) => place)).to.deep.equal(["a.log:4", "a.log:3"]);
  });
});
