// Follows the timers and requests that an action starts, so that its reply waits for those and
// for nothing else. Only the page's own world can see them, so this runs there, and the page's
// functions are wrapped only while an action lasts. It is trusted with nothing: a page that
// meddles with it can only make a reply come sooner, or later up to the cap.
(() => {
  const EVENTS = `pointerover pointerenter pointerleave pointermove pointerdown pointerup mouseover mouseenter mouseleave mousemove
    mousedown mouseup click auxclick dblclick contextmenu keydown keypress keyup beforeinput input change paste focus blur focusin focusout
    submit reset toggle close dragstart dragover drop dragend hashchange popstate`.split(/\s+/);
  /** Work that is this many steps from the input is a loop. */
  const MAX_DEPTH = 6;
  /** How many `await`s the code after a callback may take and still count as part of it. */
  const HOPS = 60;

  /** @type {(() => void)[]} */
  let undo = [];
  /** What is unfinished, with its delay; -1 for a request, -2 for the next step of an animation. @type {Map<unknown, number>} */
  let open = new Map();
  /** @type {Event[]} */
  let events = [];
  /** Objects whose events continue the action's work. @type {WeakMap<object, number>} */
  let sources = new WeakMap();
  let [running, messaging, hops] = [0, 0, 0];
  /** The action brought this document, so all of its code counts. */
  let arrived = false;
  /** The timer's callback that is running, and its delay. @type {unknown[]} */
  let ticking = [];

  /** How many steps the running code is from the input; 0 if the action did not cause it. */
  function depth() {
    const { event } = window;
    if (events.some((one) => one.eventPhase) || (event && EVENTS.includes(event.type))) return running || 1;
    const source = event?.target;
    const steps = running || (source instanceof MessagePort ? messaging : source && sources.get(source)) || Number(arrived);
    return steps > MAX_DEPTH ? 0 : steps;
  }

  const tell = () => dispatchEvent(new CustomEvent("tablatch-work", { detail: [...open.values()].join() }));
  const cool = () => void (--hops ? Promise.resolve().then(cool) : ([running, ticking] = [0, []]));

  /** Notes a piece of work, and returns what to call just before its result is used.
   * @param {unknown} key @param {number} delay @param {number} steps */
  function begin(key, delay, steps) {
    const mine = open.set(key, delay);
    tell();
    return () => {
      if (mine !== open || !open.delete(key)) return;
      if (!hops) Promise.resolve().then(cool);
      [running, hops] = [steps + 1, HOPS];
      tell();
    };
  }

  /** @param {any} owner @param {string} name
   * @param {(call: (...args: any[]) => any, args: any[], steps: number, self: any) => unknown} follow
   * @param {() => number} [when] */
  function wrap(owner, name, follow, when = depth) {
    const original = owner[name];
    const wrapper = new Proxy(original, {
      // The worker knows the requests that pass through here by this function's name.
      apply: function tablatchFollow(_, self, args) {
        const steps = undo.length && when();
        return steps ? follow((...given) => Reflect.apply(original, self, given), args, steps, self) : Reflect.apply(original, self, args);
      },
    });
    owner[name] = wrapper;
    undo.push(() => owner[name] === wrapper && (owner[name] = original));
  }

  /** @param {string} start @param {string} cancel */
  function wrapTimer(start, cancel) {
    const kind = start.startsWith("set") ? "timer" : start;
    wrap(window, start, (call, [callback, ...rest], steps) => {
      if (typeof callback !== "function" || (document.hidden && kind !== "timer")) return call(callback, ...rest);
      const delay = kind === "timer" ? Math.max(0, Number(rest[0]) || 0) : 0;
      // A callback that books itself again is an animation if it is quick, and otherwise polling.
      const repeats = ticking[0] === callback && ticking[1] === delay;
      if (repeats && delay > 20) return call(callback, ...rest);
      const id = call(/** @this {unknown} @param {unknown[]} args */ function (...args) {
        end();
        ticking = [callback, delay];
        return callback.apply(this, args);
      }, ...rest);
      const end = repeats ? begin(kind + id, -2, steps - 1) : begin(kind + id, delay, steps);
      return id;
    });
    wrap(window, cancel, (call, [id]) => (open.delete(kind + id) && tell(), call(id)), () => open.size);
  }

  /** @type {Parameters<typeof wrap>[2]} */
  function followPromise(call, args, steps, self) {
    if (args[1]?.keepalive) return call(...args);
    const promise = Promise.resolve(call(...args));
    return promise.finally(begin(promise, -1, self instanceof Response ? steps - 1 : steps));
  }

  /** For a call that is answered by an event, or maybe never. @param {string} type @param {number} [patience]
   * @returns {Parameters<typeof wrap>[2]} */
  const followAnswer = (type, patience) => (call, args, steps, self) => {
    const result = call(...args);
    const end = begin(self, patience ?? -1, steps);
    sources.set(self, steps + 1);
    self.addEventListener(type, end, { once: true });
    if (patience) AbortSignal.timeout(patience).onabort = end;
    return result;
  };

  /** A file input that is in no document opens its chooser unseen by the probe. @type {Parameters<typeof wrap>[2]} */
  function offerChooser(call, args, _, self) {
    const opens = self.type === "file" && (args[0]?.type ?? "click") === "click";
    if (opens && !dispatchEvent(new FocusEvent("tablatch-chooser", { relatedTarget: self, cancelable: true }))) return undefined;
    return call(...args);
  }

  /** @param {Event} event */
  function note(event) {
    events = [...events.filter((one) => one.eventPhase), event];
  }

  function stop() {
    for (const step of undo.reverse()) step();
    [undo, open, events, sources, messaging] = [[], new Map(), [], new WeakMap(), 0];
  }

  function start() {
    if (undo.length) return;
    arrived = !dispatchEvent(new Event("tablatch-arrived", { cancelable: true }));
    for (const type of EVENTS) addEventListener(type, note, true);
    undo.push(() => EVENTS.forEach((type) => removeEventListener(type, note, true)));
    const echo = MessagePort.prototype.postMessage;
    // Frameworks put off rendering with a message to themselves. Ours arrives just after theirs.
    /** @type {Parameters<typeof wrap>[2]} */
    const followMessage = (call, args, steps) => {
      call(...args);
      const { port1, port2 } = new MessageChannel();
      const end = begin(port1, 0, steps);
      port1.onmessage = () => (port1.close(), end());
      echo.call(port2, 0);
      messaging = steps + 0.25;
    };
    for (const owner of [MessagePort.prototype, window]) wrap(owner, "postMessage", followMessage);
    wrapTimer("setTimeout", "clearTimeout");
    wrapTimer("setInterval", "clearInterval");
    wrapTimer("requestAnimationFrame", "cancelAnimationFrame");
    // The worker waits for all the requests of a new document.
    if (arrived) return;
    wrap(window, "fetch", followPromise);
    for (const name of ["json", "text", "blob", "arrayBuffer"]) wrap(Response.prototype, name, followPromise);
    wrap(XMLHttpRequest.prototype, "send", followAnswer("loadend"));
    wrap(WebSocket.prototype, "send", followAnswer("message", 300));
    wrap(Worker.prototype, "postMessage", followAnswer("message", 300));
    wrap(FileReader.prototype, "readAsText", followAnswer("loadend"));
    wrap(FileReader.prototype, "readAsDataURL", followAnswer("loadend"));
    for (const name of ["click", "showPicker", "dispatchEvent"]) wrap(HTMLInputElement.prototype, name, offerChooser, () => 1);
  }

  addEventListener("tablatch-follow", (event) => (event.preventDefault(), start()));
  addEventListener("tablatch-unfollow", stop);
  start();
})();
