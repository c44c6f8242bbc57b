// The commands and flags of `localcluster`. Each command's code is loaded only when it runs.
import { readFileSync } from "node:fs";
import { Command, Option } from "commander";
import type { Operation } from "../engine/base/operation.js";

const { version } = JSON.parse(readFileSync(new URL("../../package.json", import.meta.url), "utf8")) as {
  version: string;
};

const CLUSTER = "the cluster's name, unless there is only one";
const repeated = (value: string, values: string[] = []): string[] => [...values, value];

export function commandLine(operation: Operation): Command {
  const program = new Command("localcluster")
    .description("Looks after the clusters that pulumi-localcluster has made on this engine. It needs no Pulumi login.")
    .version(version)
    .enablePositionalOptions()
    .showHelpAfterError("Add --help for the usage.")
    .exitOverride();

  const onCluster = (name: string, about: string): Command =>
    program.command(name).description(about).argument("[cluster]", CLUSTER);
  const listing = (name: string, about: string): Command =>
    program.command(name).description(about).option("--json", "print JSON");

  listing("doctor", "check the engine, its machine and the download sources").action(async (options) =>
    (await import("./commands/doctor.js")).doctor(operation, options),
  );

  listing("list", "list the clusters").action(async (options) =>
    (await import("./commands/list.js")).list(operation, options),
  );

  onCluster("kubeconfig", "print an administrator's kubeconfig")
    .option("--merge", "merge it into the file that kubectl would write instead")
    .option("--merge-into <file>", "merge it into this file instead")
    .action(async (name, options) => (await import("./commands/kubeconfig.js")).kubeconfig(operation, name, options));

  onCluster("logs", "write a support bundle without secrets, and show the lines that look like a problem")
    .option("-o, --output <file>", "the .tar.gz file to write")
    .action(async (name, options) => (await import("./commands/logs.js")).logs(operation, name, options));

  program
    .command("shell")
    .description("run a shell or a command on a node, and exit as it does")
    .argument("[command...]", "default: bash")
    .option("-c, --cluster <name>", CLUSTER)
    .option("-n, --node <name>", "default: the first control plane")
    .passThroughOptions()
    .action(async (command, options) => (await import("./commands/shell.js")).shell(operation, command, options));

  program
    .command("load")
    .description("load images on the nodes that lack them")
    .argument("<image...>", "an image of the engine, or an archive's path")
    .option("-c, --cluster <name>", CLUSTER)
    .option("-n, --node <name>", "only this node; may be repeated", repeated)
    .action(async (images, options) => (await import("./commands/load.js")).load(operation, images, options));

  for (const [verb, state, about] of [
    ["stop", "stopped", "stop a cluster, which frees its memory"],
    ["start", "running", "start a stopped or paused cluster, and wait until it is usable"],
    ["pause", "paused", "pause a cluster, which frees the CPU"],
  ] as const) {
    onCluster(verb, about).action(async (name) => (await import("./commands/power.js")).power(operation, state, name));
  }

  const snapshot = program.command("snapshot").description("save, restore and list snapshots of a cluster's data");
  const snapshots = (): Promise<typeof import("./commands/snapshot.js")> => import("./commands/snapshot.js");
  snapshot
    .command("save")
    .description("write etcd and its keys to a file")
    .argument("[file]", "default: <cluster>-<time>.snapshot")
    .option("-c, --cluster <name>", CLUSTER)
    .option("--volumes", "also the data of the volumes")
    .option("--before-upgrade", "the etcd that the last upgrade kept, and not the present one")
    .action(async (file, options) => (await snapshots()).save(operation, file, options));
  snapshot
    .command("restore")
    .description("put a snapshot in the place of its cluster's data, which restarts every pod")
    .argument("<file>")
    .option("-c, --cluster <name>", "default: the one that it was taken of")
    .action(async (file, options) => (await snapshots()).restore(operation, file, options));
  snapshot
    .command("list")
    .description("list the .snapshot files in a folder")
    .argument("[folder]", "", ".")
    .option("--json", "print JSON")
    .action(async (folder, options) => (await snapshots()).list(operation, folder, options));

  program
    .command("bundle")
    .description("download all that the Pulumi program here needs into one file, for sources.bundle")
    .argument("[file]", "default: the one that sources.bundle names, or localcluster.bundle")
    .option("-s, --stack <name>", "default: the selected stack")
    .addOption(
      new Option("--arch <name>", "the nodes' architecture; default: this machine's").choices(["amd64", "arm64"]),
    )
    .option("--distribution <name>", "whose packages the nodes install: this or ubuntu/noble", "debian/trixie")
    .option("--image <name>", "also this image; may be repeated", repeated)
    .option("--without-image <name>", "not this image of an addon; may be repeated", repeated)
    .option(
      "--kubernetes-version <version>",
      "a plain cluster of this version, and no program; may be repeated",
      repeated,
    )
    .option("--kubeadm-images <file>", "what `kubeadm config images list` prints; needed on macOS and Windows")
    .action(async (file, options) => (await import("./commands/bundle.js")).bundle(operation, file, options));

  listing(
    "gc",
    "list unused node images and broken-off downloads, or else the named clusters, and remove them with --yes",
  )
    .argument("[cluster...]", "clusters to remove, with all their data")
    .option("--caches", "also all downloads, and the pull-through caches that no cluster uses")
    .option("--yes", "remove what is listed")
    .action(async (names, options) => (await import("./commands/gc.js")).gc(operation, names, options));

  return program;
}
