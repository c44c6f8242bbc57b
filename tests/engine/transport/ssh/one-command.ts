// A program that runs one command by SSH and never closes its host.
import { execute } from "../../../../provider/engine/transport/host.js";
import { SshHost } from "../../../../provider/engine/transport/ssh/ssh-host.js";

const host = new SshHost("worker", JSON.parse(process.argv[2]), {}, { env: process.env, projectDirectory: "/" });
const output = await execute(host, ["echo", "done"], { signal: new AbortController().signal });
// Only what keeps a process alive is listed.
const holding = process.getActiveResourcesInfo().filter((each) => /TCP|Timeout/.test(each));
console.log(JSON.stringify({ output, holding }));
