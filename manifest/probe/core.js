// The probe's entry point. It runs in the isolated world of a document that the gate has allowed,
// reports facts and performs primitives. The other files add their operations to `ops`.

/** @type {Record<string, (args: any) => unknown>} */
const ops = {};
/** What takes an operation back. These work after the call has ended, and wherever the address has moved.
 * @type {Record<string, () => unknown>} */
const undo = {};

/** @type {WeakMap<Node, number>} */
const nodeIds = new WeakMap();
/** @type {Map<number, WeakRef<Node>>} */
const nodesById = new Map();
let lastNodeId = 0;
let sweepAt = 10_000;

/**
 * Fails the operation with one of the protocol's error codes.
 * @param {string} code
 * @param {string} message
 * @returns {never}
 */
function fail(code, message) {
  throw Object.assign(new Error(message), { tablatch: code });
}

/**
 * A node's number in this document. It never changes and is never given to another node.
 * @param {Node} node
 * @returns {number}
 */
function idOf(node) {
  let id = nodeIds.get(node);
  if (id === undefined) {
    id = ++lastNodeId;
    nodeIds.set(node, id);
    nodesById.set(id, new WeakRef(node));
  }
  return id;
}

/**
 * @param {number} id
 * @returns {Node}
 */
function nodeOf(id) {
  const node = nodesById.get(id)?.deref();
  return node?.isConnected ? node : fail("stale_ref", "the element is no longer on the page");
}

function forgetCollectedNodes() {
  if (nodesById.size < sweepAt) return;
  for (const [id, node] of nodesById) if (!node.deref()) nodesById.delete(id);
  sweepAt = 2 * nodesById.size + 10_000;
}

/**
 * @param {{ op: string, args: unknown, deadline: number, address: string }} message
 * @returns {Promise<object>}
 */
async function answerWorker({ op, args, deadline, address }) {
  try {
    // A frozen page gets its messages when it thaws, long after the agent was told "timeout".
    if (Date.now() > deadline) fail("timeout", "the page answered too late");
    // The history API moves a document without replacing it; the worker must look again.
    if (URL.parse(address)?.pathname !== location.pathname) return { href: location.href, moved: true };
    const value = await ops[op](args);
    return { href: location.href, value };
  } catch (error) {
    const { tablatch = "internal", message } = /** @type {Error & { tablatch?: string }} */ (error);
    return { href: location.href, error: { code: tablatch, message } };
  }
}

/** Asking the browser is slow, so a no stands until the page has a worker. */
let mayHaveWorker = true;

ops.hasServiceWorker = async () => {
  if (navigator.serviceWorker?.controller) return true;
  if (!mayHaveWorker) return false;
  if (await navigator.serviceWorker?.getRegistration()) return true;
  mayHaveWorker = false;
  navigator.serviceWorker?.ready.then(() => (mayHaveWorker = true));
  return false;
};

chrome.runtime.onConnect.addListener((port) => {
  if (port.sender?.id !== chrome.runtime.id || port.sender.tab) return;
  let open = true;
  port.onDisconnect.addListener(() => (open = false));
  /** Answers that are ready together travel together. @type {object[]} */
  const answers = [];
  const send = () => {
    if (open) port.postMessage(answers.splice(0));
    forgetCollectedNodes();
  };
  port.onMessage.addListener((/** @type {any[]} */ messages) =>
    messages.forEach(async (message) => {
      if (message.undo) return void undo[message.undo]();
      if (answers.push({ id: message.id, ...(await answerWorker(message)) }) === 1) queueMicrotask(send);
    }),
  );
  send();
});
