// A Node.js language host for a Pulumi CLI that was packaged without one. It starts the SDK's own runner.
const { spawn } = require("node:child_process");
const { createRequire } = require("node:module");
const sdk = createRequire(createRequire(`${process.cwd()}/`).resolve("@pulumi/pulumi"));
const grpc = sdk("@grpc/grpc-js");
const { LanguageRuntimeService } = sdk("./proto/language_grpc_pb");
const { RunResponse, GetRequiredPluginsResponse } = sdk("./proto/language_pb");
const { PluginInfo } = sdk("./proto/plugin_pb");

const REPORTED_BY_PROGRAM = 32;
const engine = process.argv.at(-1);

function run({ request }, done) {
  const info = request.getInfo();
  const options = info.getOptions()?.toJavaScript() ?? {};
  const flags = {
    monitor: request.getMonitorAddress(),
    engine,
    organization: request.getOrganization(),
    project: request.getProject(),
    stack: request.getStack(),
    pwd: info.getProgramDirectory(),
    parallel: request.getParallel(),
  };
  const args = Object.entries(flags).flatMap(([name, value]) => (value ? [`--${name}`, `${value}`] : []));
  if (request.getDryrun()) args.push("--dry-run");
  const env = {
    ...process.env,
    PULUMI_CONFIG: JSON.stringify(Object.fromEntries(request.getConfigMap().toArray())),
    PULUMI_CONFIG_SECRET_KEYS: JSON.stringify(request.getConfigsecretkeysList()),
    PULUMI_NODEJS_TYPESCRIPT: `${options.typescript !== false}`,
  };
  const nodeArgs = options.nodeargs?.split(" ") ?? [];
  const argv = [...nodeArgs, sdk.resolve("./cmd/run"), ...args, info.getEntryPoint()];
  spawn(process.execPath, argv, { env, stdio: "inherit" }).on("exit", (code) => {
    const response = new RunResponse();
    if (code === REPORTED_BY_PROGRAM) response.setBail(true);
    else if (code !== 0) response.setError(`the program exited with code ${code}`);
    done(null, response);
  });
}

const server = new grpc.Server();
server.addService(LanguageRuntimeService, {
  run,
  getRequiredPlugins: (_, done) => done(null, new GetRequiredPluginsResponse()),
  getPluginInfo: (_, done) => done(null, new PluginInfo()),
});
server.bindAsync("127.0.0.1:0", grpc.ServerCredentials.createInsecure(), (_, port) => console.log(port));

// A CLI that is killed cannot end its plugins.
const parent = process.ppid;
setInterval(() => process.ppid === parent || process.exit(1), 500);
