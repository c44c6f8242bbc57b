// `serve PORT…` answers on those ports, in TCP and UDP. `try PROBES` prints the probes that get an answer.
const { createSocket } = require("node:dgram");
const { connect, createServer, isIPv6 } = require("node:net");

const [verb, ...args] = process.argv.slice(2);

function serve(port) {
  createServer((socket) => socket.on("error", () => undefined).end("hello")).listen(port);
  const socket = createSocket("udp6", (_, from) => socket.send("hello", from.port, from.address)).bind(port);
}

function answerTo({ from, host, port, udp }) {
  return new Promise((resolve) => {
    const socket = udp ? createSocket(isIPv6(host) ? "udp6" : "udp4") : connect({ host, port, localAddress: from });
    socket.on("error", () => undefined).on(udp ? "message" : "data", resolve);
    if (udp) socket.bind(0, from, () => socket.send("?", port, host));
  });
}

// What is dropped never ends, so it gets as long as all the others took, and a little more.
async function attempt(probes) {
  const answered = new Set();
  const expected = probes.flatMap((probe) => {
    const answer = answerTo(probe).then(() => answered.add(probe));
    return probe.isExpected ? answer : [];
  });
  const after = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
  await Promise.race([Promise.all(expected), after(10_000)]);
  await after(200);
  console.log(JSON.stringify(probes.filter((probe) => answered.has(probe)).map(({ name }) => name)));
  process.exit();
}

if (verb === "serve") args.map(Number).forEach(serve);
else attempt(JSON.parse(args[0]));
