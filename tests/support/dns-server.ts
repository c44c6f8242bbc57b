import { createSocket } from "node:dgram";
import { once } from "node:events";

const [HEADER, TYPE_A, NO_SUCH_NAME] = [12, 1, 3];

/** `answerFor` gives a name's IPv4 address, or "empty", or "silence", or nothing for a name that does not exist. */
export async function serveDns(answerFor: (name: string) => string | undefined, address = "127.0.0.1", port = 0) {
  const socket = createSocket("udp4").on("message", (query, client) => {
    const labels = [];
    let at = HEADER;
    for (; query[at] > 0; at += query[at] + 1) labels.push(query.toString("latin1", at + 1, at + 1 + query[at]));
    const answer = answerFor(labels.join(".").toLowerCase());
    if (answer === "silence") return;
    const hasRecord = answer && answer !== "empty" && query.readUInt16BE(at + 1) === TYPE_A;
    const header = [
      query[0],
      query[1],
      0x81,
      0x80 | (answer ? 0 : NO_SUCH_NAME),
      0,
      1,
      0,
      hasRecord ? 1 : 0,
      0,
      0,
      0,
      0,
    ];
    const record = hasRecord ? [0xc0, HEADER, 0, TYPE_A, 0, 1, 0, 0, 0, 0, 0, 4, ...answer.split(".").map(Number)] : [];
    socket.send(Buffer.from([...header, ...query.subarray(HEADER, at + 5), ...record]), client.port, client.address);
  });
  await once(socket.bind(port, address), "listening");
  return { server: `${address}:${socket.address().port}`, close: () => socket.close() };
}
