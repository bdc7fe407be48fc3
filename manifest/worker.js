// Loads the worker's Wasm and feeds it the browser's events.

importScripts("worker_glue.js");

// Chrome wakes a stopped worker only for listeners that were added in its first turn, which is
// before the Wasm is ready. So they are added here, and events queue until then.
const EVENTS = [
  "alarms.onAlarm",
  "commands.onCommand",
  "debugger.onDetach",
  "debugger.onEvent",
  "downloads.onChanged",
  "downloads.onCreated",
  "notifications.onButtonClicked",
  "notifications.onClicked",
  "runtime.onConnect",
  "runtime.onInstalled",
  "runtime.onStartup",
  "tabs.onActivated",
  "tabs.onCreated",
  "tabs.onRemoved",
  "tabs.onReplaced",
  "tabs.onUpdated",
  "webNavigation.onBeforeNavigate",
  "webNavigation.onCommitted",
  "webNavigation.onCompleted",
  "webNavigation.onCreatedNavigationTarget",
  "webNavigation.onDOMContentLoaded",
  "webNavigation.onErrorOccurred",
  "webNavigation.onHistoryStateUpdated",
  "webNavigation.onReferenceFragmentUpdated",
];

/** @type {[string, unknown[]][]} */
const queued = [];
/** @type {ReturnType<typeof newBindings> | undefined} */
let running;

for (const name of EVENTS) {
  const [api, event] = name.split(".");
  Reflect.get(chrome, api)?.[event].addListener((/** @type {unknown[]} */ ...args) => {
    if (running) running.on_event(name, args);
    else queued.push([name, args]);
  });
}

/**
 * Reads what `tablatch install` left. Chrome caches this script but not the Wasm, so after an
 * upgrade the two would not fit: the extension reloads instead.
 * @returns {Promise<string>}
 */
async function readPairing() {
  const text = await (await fetch("pairing.json")).text();
  if (JSON.parse(text).build === BUILD) return text;
  chrome.runtime.reload();
  return new Promise(() => {});
}

async function instantiate() {
  const bindings = newBindings();
  const [module] = await Promise.all([WebAssembly.compileStreaming(fetch("worker_bg.wasm")), readPairing()]);
  await bindings({ module_or_path: module });
  await bindings.start().catch((error) => {
    bindings.retire();
    throw error;
  });
  running = bindings;
  for (const [name, args] of queued.splice(0)) queueMicrotask(() => running?.on_event(name, args));
}

/** The alarm would keep a worker that failed to start awake and deaf, so it starts over. */
function boot() {
  instantiate().catch((error) => {
    console.error(error);
    setTimeout(boot, 1000);
  });
}

/** Replaces an instance that has panicked or trapped, since its state cannot be trusted. */
function recover() {
  const broken = running;
  if (!broken) return;
  running = undefined;
  boot();
  broken.retire();
}

// Running out of stack or memory traps without reaching the panic hook.
self.addEventListener("error", recover);
self.addEventListener("unhandledrejection", ({ reason }) => {
  if (reason instanceof WebAssembly.RuntimeError || reason instanceof RangeError) recover();
});

boot();
