// review-server FOLDER: an OIDC issuer and all three webhooks, with the keys in FOLDER. It logs what it is asked.
import { appendFileSync, readFileSync } from "node:fs";
import { createServer } from "node:https";
import { json } from "node:stream/consumers";

const [folder] = process.argv.slice(2);
const { url, cert, key, jwk } = JSON.parse(readFileSync(`${folder}/keys.json`, "utf8"));

const ANSWERS = {
  TokenReview: ({ token }) => ({ authenticated: token === "from-webhook", user: { username: "hooked" } }),
  SubjectAccessReview: ({ user, resourceAttributes }) => ({
    allowed: user === "hooked" && resourceAttributes?.resource === "configmaps",
  }),
  ImageReview: ({ containers }) => ({
    allowed: !containers.some(({ image }) => image === "forbidden"),
    reason: "the webhook says no",
  }),
};

createServer({ cert, key }, async (request, response) => {
  response.setHeader("content-type", "application/json");
  if (request.method === "GET")
    return response.end(JSON.stringify({ issuer: url, jwks_uri: `${url}/keys`, keys: [jwk] }));
  const { apiVersion, kind, spec } = await json(request);
  appendFileSync(`${folder}/asked`, `${kind}\n`);
  response.end(JSON.stringify({ apiVersion, kind, status: ANSWERS[kind](spec) }));
}).listen(Number(new URL(url).port));
