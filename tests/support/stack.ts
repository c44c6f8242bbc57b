// A throwaway Pulumi project that has this package installed, driven through the real CLI.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { root } from "../../scripts/run.js";
import { pulumiEnvironment } from "./pulumi-cli.js";

const IMPORTS = `import * as pulumi from "@pulumi/pulumi";
import { Addon, ClusterNode, LocalCluster } from "pulumi-localcluster";
`;

export class Stack {
  private constructor(
    readonly directory: string,
    readonly env: NodeJS.ProcessEnv,
  ) {}

  /** Stacks given the same `PULUMI_BACKEND_URL` can read each other's outputs. */
  static create(project: string, env: NodeJS.ProcessEnv = {}) {
    return Stack.#make(env, (stack) =>
      stack.write("Pulumi.yaml", `name: ${project}\nruntime: {name: nodejs, options: {typescript: false}}\n`),
    );
  }

  static fromExample(folder: string, env: NodeJS.ProcessEnv = {}) {
    return Stack.#make(env, ({ directory }) => cpSync(join(root, "examples", folder), directory, { recursive: true }));
  }

  /** A project that has these files, and nothing installed. */
  static ofFiles(files: Record<string, string>) {
    return Stack.#bare({}, (stack) => {
      for (const [name, content] of Object.entries(files)) stack.write(name, content);
    });
  }

  static async #bare(env: NodeJS.ProcessEnv, fill: (stack: Stack) => void) {
    const directory = mkdtempSync(join(tmpdir(), "localcluster stack-"));
    const base = await pulumiEnvironment(join(directory, ".state"));
    const stack = new Stack(directory, { ...base, PULUMI_HOME: join(directory, ".pulumi"), ...env });
    fill(stack);
    await stack.pulumi("stack", "init", "test");
    return stack;
  }

  static async #make(env: NodeJS.ProcessEnv, fill: (stack: Stack) => void) {
    const stack = await Stack.#bare(env, fill);
    const { directory } = stack;
    stack.write("package.json", '{"type": "module", "main": "index.js"}');
    mkdirSync(join(directory, "node_modules"));
    stack.link(root);
    for (const name of ["@pulumi", "tsx"]) {
      symlinkSync(join(root, "node_modules", name), join(directory, "node_modules", name), "junction");
    }
    return stack;
  }

  /** Makes the package in `folder` the installed one. */
  link(folder: string) {
    const path = join(this.directory, "node_modules/pulumi-localcluster");
    rmSync(path, { force: true });
    symlinkSync(folder, path, "junction");
  }

  write(file: string, content: string | Buffer) {
    mkdirSync(dirname(join(this.directory, file)), { recursive: true });
    writeFileSync(join(this.directory, file), content);
  }

  /** Sets the program. `pulumi` and the three resources are already imported. */
  program(body: string) {
    this.write("index.js", IMPORTS + body);
  }

  start(...args: string[]) {
    const child = spawn("pulumi", [...args, "--non-interactive", "--color=never"], {
      cwd: this.directory,
      env: this.env,
      stdio: ["ignore", "pipe", "pipe"],
    });
    const seen = { stdout: "", output: "" };
    child.stdout.setEncoding("utf8").on("data", (text) => {
      seen.stdout += text;
      seen.output += text;
    });
    child.stderr.setEncoding("utf8").on("data", (text) => {
      seen.output += text;
    });
    return { child, seen, finished: once(child, "close").then(([code]) => ({ code, ...seen })) };
  }

  /** The standard output of a command that must succeed. */
  async pulumi(...args: string[]) {
    const { code, stdout, output } = await this.start(...args).finished;
    if (code !== 0) throw new Error(`pulumi ${args.join(" ")} failed:\n${output}`);
    return stdout;
  }

  /** All the output of a command that must fail. */
  async failing(...args: string[]) {
    const { code, output } = await this.start(...args).finished;
    if (code === 0) throw new Error(`pulumi ${args.join(" ")} should have failed:\n${output}`);
    return output;
  }

  up(...flags: string[]) {
    return this.pulumi("up", "--yes", "--skip-preview", ...flags);
  }

  destroy() {
    return this.pulumi("destroy", "--yes", "--skip-preview");
  }

  async outputs() {
    return JSON.parse(await this.pulumi("stack", "output", "--json", "--show-secrets"));
  }

  /** The exported state. Pulumi notes its own SDK's place relative to the project, which here is a link: that is cut. */
  async state() {
    return (await this.pulumi("stack", "export")).replace(/project:\/\/\/\.\.\/.*\/node_modules\/@pulumi\//g, "");
  }

  /** What a preview would change, as `{ "Type name": "update" }`. A replacement is "replace". */
  async changes(...flags: string[]) {
    const { steps = [] } = JSON.parse(await this.pulumi("preview", "--json", ...flags));
    const changes: Record<string, string> = {};
    for (const { op, urn } of steps) {
      const [, , type, name] = urn.split("::");
      if (["same", "read", "refresh"].includes(op) || type.startsWith("pulumi:")) continue;
      changes[`${type.split(":").at(-1)} ${name}`] = op.includes("replace") ? "replace" : op;
    }
    return changes;
  }

  /** Destroys what a failed test has left, and removes the project. */
  async dispose() {
    await this.destroy();
    this.remove();
  }

  remove() {
    rmSync(this.directory, { recursive: true, force: true });
  }
}
