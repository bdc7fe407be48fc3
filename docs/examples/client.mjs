// Opens a page and prints its main text: node client.mjs https://example.com

import { execFileSync } from "node:child_process";

const relay = `http://127.0.0.1:${process.env.TABLATCH_PORT ?? 7717}/rpc`;
// This starts the relay if it is down. Ask again after a 401: a restart changes the token.
const token = execFileSync("tablatch", ["token"], { encoding: "utf8" }).trim();

/**
 * @param {string} method
 * @param {object} params
 * @returns {Promise<{text: string, data: object}>}
 */
async function call(method, params = {}) {
  const response = await fetch(relay, {
    method: "POST",
    headers: { Authorization: `Bearer ${token}` },
    body: JSON.stringify({ method, params, agent: "node-example" }),
  });
  const reply = await response.json();
  if (!reply.ok) throw new Error(reply.text);
  return reply;
}

await call("open", { url: process.argv[2] });
console.log((await call("text")).text);
await call("close");
