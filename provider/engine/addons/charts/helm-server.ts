// The API server that Helm is given. It tells of the cluster, passes on lookups, and answers the stand-ins' questions.
// So Helm gets no credentials, can write nothing, and sees the same cluster in each of a chart's renderings.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import semver from "semver";
import { messageOf } from "../../base/errors.js";
import { ApiError } from "../../kubernetes/client.js";
import { groupOf } from "../manifest.js";
import { LIMITS } from "../manifests/limits.js";
import type { Apis } from "./capabilities.js";
import { OUR_API } from "./functions.js";

const QUESTIONS = ["Call", "Result", "Revision", "Template"] as const;
export type Question = (typeof QUESTIONS)[number];

export interface Answers {
  readonly kubernetesVersion: string;
  readonly apis: Apis;
  /** An object or a list, by its URL's path. */
  lookup(path: string): Promise<object | undefined>;
  isRendering(): boolean;
  answer(question: Question, subject: string, text: string): object;
}

function groupsOf(apis: Apis): object[] {
  const versions = Object.keys(apis).filter(groupOf);
  return [...new Set(versions.map(groupOf))].map((name) => {
    const own = versions
      .filter((version) => groupOf(version) === name)
      .map((groupVersion) => ({ groupVersion, version: groupVersion.slice(name.length + 1) }));
    return { name, versions: own, preferredVersion: own[0] };
  });
}

async function bodyFor(path: string, answers: Answers): Promise<object | undefined> {
  const { apis, kubernetesVersion } = answers;
  if (path === "/version") {
    const { major, minor } = semver.coerce(kubernetesVersion) ?? {};
    return { major: `${major}`, minor: `${minor}`, gitVersion: `v${kubernetesVersion}` };
  }
  // For a kind that is not served, `lookup` asks here too, and must find nothing.
  if (path === "/api" && answers.isRendering()) return undefined;
  if (path === "/api") return { kind: "APIVersions", versions: Object.keys(apis).filter((one) => !groupOf(one)) };
  if (path === "/apis") return { kind: "APIGroupList", apiVersion: "v1", groups: groupsOf(apis) };
  const [, ofCore, ofGroup, rest] = /^\/(?:api\/([^/]+)|apis\/([^/]+\/[^/]+))(?:\/(.+))?$/.exec(path) ?? [];
  const groupVersion = ofCore ?? ofGroup;
  if (!groupVersion || (ofCore && !Object.hasOwn(apis, ofCore))) return undefined;
  const isOurs = groupVersion === OUR_API;
  if (!rest) {
    const known = isOurs ? QUESTIONS.map((kind) => ({ name: kind, kind, namespaced: false })) : apis[groupVersion];
    // Helm takes an empty list for a failure. What is not served at all has no objects to look up.
    const resources = known?.length ? known : [{ name: "none", kind: "None", namespaced: false }];
    const listed = resources.map((resource) => ({ ...resource, verbs: ["get", "list"] }));
    return { kind: "APIResourceList", apiVersion: "v1", groupVersion, resources: listed };
  }
  if (!isOurs) return answers.lookup(path);
  const [, kind, subject = "", text = ""] = /^(\w+)\/([^.]*)\.(.*)$/.exec(decodeURIComponent(rest)) ?? [];
  const answer = answers.answer(kind as Question, subject, Buffer.from(text, "base64").toString());
  return { apiVersion: OUR_API, kind, ...answer };
}

/** Serves on loopback while `task` runs. The URL's path is a secret, which keeps the machine's other users out. */
export async function withHelmServer<T>(answers: Answers, task: (url: string) => Promise<T>): Promise<T> {
  const prefix = `/${randomBytes(16).toString("hex")}`;
  const server = createServer({ maxHeaderSize: LIMITS.totalBytes }, ({ method, url = "" }, response) => {
    const send = (code: number, body: object): void =>
      void response.writeHead(code, { "content-type": "application/json" }).end(JSON.stringify(body));
    const refuse = (code: number, message: string): void =>
      send(code, { apiVersion: "v1", kind: "Status", status: "Failure", code, message });
    if (method !== "GET" || !url.startsWith(`${prefix}/`)) return refuse(403, "forbidden");
    bodyFor(url.slice(prefix.length).replace(/\?.*/, ""), answers).then(
      (body) => (body ? send(200, body) : refuse(404, "not found")),
      (error: unknown) => refuse(error instanceof ApiError ? error.status : 502, messageOf(error)),
    );
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  try {
    return await task(`http://127.0.0.1:${(server.address() as AddressInfo).port}${prefix}`);
  } finally {
    server.close().closeAllConnections();
  }
}
