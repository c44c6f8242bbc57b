// Pulumi itself runs in a guest, under sudo, beside that guest's own Docker.
import { realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect } from "chai";
import { root } from "../../scripts/run.js";
import { REGISTRY } from "../lab/layout.js";
import { sourcesFile } from "../lab/mirror.js";
import { programDirectory, testCache } from "../support/programs.js";
import { pathWithPulumi } from "../support/pulumi-cli.js";
import { tracesOn, useGuests } from "./guests.js";

const PROGRAM = `import { LocalCluster } from "pulumi-localcluster";
new LocalCluster("here", { driver: "local", kubeconfigFile: true });`;

describe("the local driver", () => {
  const guests = useGuests("docker", { address: "10.0.2.3", memory: "3G" });
  let withSudo: (command: string) => Promise<string>;
  let untouched;
  const theirs = () =>
    guests[0].ssh(
      "docker inspect --format '{{.State.Pid}}' theirs; pgrep -xo dockerd; docker exec theirs wget -qO- 10.0.2.1:8000/release/stable.txt",
    );
  let theirDocker: string;

  before(async () => {
    const modules = realpathSync(join(root, "node_modules"));
    const shared = [[root], [modules], [testCache], [dirname(process.execPath), "/opt/node"]];
    await guests[0].ssh(`set -e
      ${shared.map(([from, to = from]) => `mkdir -p '${to}'; mount -t hostfs -o 'ro,hostfs=${from}' none '${to}'`).join("\n")}
      docker run --detach --name theirs ${REGISTRY}/library/busybox sleep 1d
      mkdir -p /home/admin/p/node_modules && cd /home/admin/p
      ln -s '${root}' node_modules/pulumi-localcluster; ln -s '${modules}/@pulumi' node_modules/
      echo '{"type":"module","main":"index.js"}' >package.json; echo '${PROGRAM}' >index.js
      printf 'name: local\\nruntime: {name: nodejs, options: {typescript: false}}\\n' >Pulumi.yaml; chown -R admin: /home/admin`);
    const env = `HOME=/home/admin PULUMI_HOME=/tmp/pulumi PULUMI_BACKEND_URL=file:///tmp PULUMI_CONFIG_PASSPHRASE= PULUMI_SKIP_UPDATE_CHECK=true`;
    const path = `${await pathWithPulumi()}:${programDirectory()}:/opt/node`;
    withSudo = (command) =>
      guests[0]
        .ssh(
          `cd /home/admin/p && sudo -u admin sudo env ${env} LOCALCLUSTER_SOURCES='${sourcesFile}' PATH='${path}' ${command} 2>&1`,
        )
        .catch((error) => {
          throw new Error(`${error.message}${error.stdout}`);
        });
    await withSudo("pulumi stack init test");
    [untouched, theirDocker] = [await tracesOn(guests[0]), await theirs()];
  });

  it("leaves the cache its user's, also when nothing is made", async () => {
    await withSudo("mkdir -p /home/admin/.cache/pulumi-localcluster/sha256");
    await withSudo("pulumi preview");
    expect(await guests[0].ssh("find /home/admin/.cache -user root")).to.equal("");
  });

  it("warns, and makes this machine a node whose pods resolve names", async () => {
    expect(await withSudo("pulumi up --yes --skip-preview")).to.include("makes this machine itself a node");
    const script =
      "until nslookup kubernetes.default.svc.cluster.local >/dev/null; do sleep 1; done; wget -qO- 10.0.2.1:8000/release/stable.txt";
    await withSudo(`kubectl run probe --image=busybox --restart=Never -- sh -c '${script}'`);
    await withSudo("kubectl wait pod/probe --for=jsonpath={.status.phase}=Succeeded --timeout=300s");
    expect(await withSudo("kubectl logs probe")).to.match(/^v1\./);
  });

  it("leaves the user's Docker running, and their files theirs", async () => {
    expect(await theirs()).to.equal(theirDocker);
    const roots = await guests[0].ssh(
      "cd /home/admin; find .kube .cache/pulumi-localcluster -user root -not -path '.kube/cache*'",
    );
    expect(roots).to.equal("");
  });

  it("takes all of it away again, and nothing else", async () => {
    await withSudo("pulumi destroy --yes --skip-preview");
    expect(await tracesOn(guests[0])).to.deep.equal(untouched);
    expect(await theirs()).to.equal(theirDocker);
  });
});
