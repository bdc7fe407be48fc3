// Waiting for what an action started in this document. page/work.js reports the page's side of it.

/* exported following isMotion */

/**
 * @typedef {object} Following
 * @property {boolean} arrived The action brought this document, so all that it does is the action's.
 * @property {Promise<unknown>} [loaded]
 * @property {number[]} work Delays of the unfinished timers; -1 for a request, -2 for a script's animation.
 * @property {Set<Animation>} animations Those that were running before, or have been waited for.
 * @property {Set<Node>} changed
 * @property {number} changedAt
 * @property {NavigateEvent[]} departures
 * @property {Event[]} queuing Events that, unless cancelled, leave the browser a task to run.
 * @property {Set<HTMLInputElement>} invalid The fields that the browser's validation has objected to.
 * @property {number} ticket
 * @property {boolean} behind The page has booked a timer or a frame since it was last drawn for us.
 * @property {HTMLInputElement} [chooser] The file input whose chooser the page tried to open.
 * @property {() => void} wake
 * @property {AbortController} end
 */

/** @type {Following | undefined} */
let following;

/** @param {number} ms */
function pause(ms) {
  return new Promise((resolve) => setTimeout(resolve, ms));
}

/** Gives up soon, since a hidden tab draws no frames. */
async function nextFrames(count = 2) {
  const late = pause(100);
  while (count--) await Promise.race([late, new Promise(requestAnimationFrame)]);
}

/** Timers and frames are numbered in order, so a gap between two tickets shows one that the page
 * booked, even around the wrappers. */
function takeTicket() {
  const [timer, frame] = [setTimeout(() => {}), requestAnimationFrame(() => {})];
  clearTimeout(timer);
  cancelAnimationFrame(frame);
  return timer + frame;
}

function isBehind() {
  if (!following) return false;
  const ticket = takeTicket();
  following.behind ||= ticket > following.ticket + 2;
  following.ticket = ticket;
  return following.behind;
}

/** Whether an animation will end within `ms` and changes one of these properties.
 * @param {Animation} animation @param {RegExp} properties @param {number} ms */
function isMotion({ effect, playState, currentTime }, properties, ms) {
  if (playState !== "running" || !(effect instanceof KeyframeEffect)) return false;
  if (!(Number(effect.getComputedTiming().endTime) - Number(currentTime) <= ms)) return false;
  return effect.getKeyframes().some((frame) => Object.keys(frame).some((name) => properties.test(name)));
}

/** Whether its end may show or hide something. Colours, ripples and a pressed button's bounce do not.
 * @param {Animation} animation @param {number} ms */
function mayReveal(animation, ms) {
  const target = animation.effect instanceof KeyframeEffect && !animation.effect.pseudoElement && animation.effect.target;
  if (!target || !(target.textContent?.trim() || target.querySelector("input, button"))) return false;
  if (target.matches("a, button") && target.matches(":hover")) return false;
  return isMotion(animation, /^(opacity|visibility|display|transform|translate|scale|left|right|top|bottom|clipPath|grid.*|(max)?(width|height))$/i, ms);
}

/** Many apps start at the `load` event, but a slow image must not hold the reply up for long. */
async function loaded() {
  /** @param {string} type */
  const next = (type) => new Promise((resolve) => addEventListener(type, resolve, { once: true }));
  if (document.readyState === "loading") await next("DOMContentLoaded");
  if (document.readyState === "complete") return;
  // A timer of ours would pass for one of the page's.
  const late = AbortSignal.timeout(250);
  await Promise.race([next("load"), new Promise((resolve) => (late.onabort = resolve))]);
}

ops.drawn = () => nextFrames();
ops.behind = isBehind;

function unfollow() {
  following?.end.abort();
  following = undefined;
  dispatchEvent(new Event("tablatch-unfollow"));
  disarm();
}

undo.follow = unfollow;

/** Starts following, and says whether page/work.js is there. @param {{ ms: number, arrived: boolean }} args */
ops.follow = ({ ms, arrived }) => {
  if (!following) {
    const end = new AbortController();
    const { signal } = end;
    /** @type {Following} */
    const now = { arrived, work: [], animations: new Set(document.getAnimations()), changed: new Set(), changedAt: 0, departures: [], queuing: [], invalid: new Set(), ticket: 0, behind: false, wake() {}, end };
    following = now;
    const observer = new MutationObserver((records) => {
      now.changedAt = Date.now();
      for (const { type, target, addedNodes } of records) for (const node of type === "childList" ? addedNodes : [target]) now.changed.add(node);
    });
    if (arrived) isBehind();
    else observer.observe(document, { subtree: true, childList: true, characterData: true, attributeFilter: ["class", "style", "hidden", "open"] });
    // The worker may die before it says that the action is over.
    const expiry = setTimeout(unfollow, ms);
    now.ticket = takeTicket();
    signal.onabort = () => (observer.disconnect(), clearTimeout(expiry), now.wake());
    /** The system's file chooser would open in front of the person. @param {Event} event */
    const takeChooser = (event) => {
      const input = event.type === "click" ? event.composedPath()[0] : /** @type {FocusEvent} */ (event).relatedTarget;
      if (!(input instanceof HTMLInputElement) || input.type !== "file") return;
      now.chooser = input;
      event.preventDefault();
    };
    for (const type of ["click", "tablatch-chooser"]) addEventListener(type, takeChooser, { capture: true, signal });
    // page/work.js asks this when it starts.
    if (arrived) addEventListener("tablatch-arrived", (event) => event.preventDefault(), { signal });
    addEventListener("tablatch-work", (event) => {
      now.work = String(/** @type {CustomEvent} */ (event).detail).match(/[-\d.]+/g)?.map(Number) ?? [];
      now.wake();
    }, { signal });
    for (const type of ["submit", "beforetoggle"]) addEventListener(type, (event) => now.queuing.push(event), { capture: true, signal });
    addEventListener("invalid", (event) => now.invalid.add(/** @type {HTMLInputElement} */ (event.target)), { capture: true, signal });
    navigation.addEventListener("navigate", (event) => now.departures.push(event), { signal });
  }
  return !dispatchEvent(new Event("tablatch-follow", { cancelable: true }));
};

/**
 * Waits for timers of up to `short` ms, or `long` while the page has shown nothing, and for requests
 * and transitions. In a document that has just arrived, it waits for the markup first.
 * @param {{ cap: number, short: number, long: number, drawing: boolean }} args
 */
ops.settle = async ({ cap, short, long, drawing }) => {
  const now = following;
  if (isBehind() && drawing) await nextFrames(1);
  const start = Date.now();
  let late = false;
  /** @type {number | undefined} */
  let timer;
  const capped = new Promise((resolve) => (timer = setTimeout(() => resolve((late = true)), cap)));
  if (now?.arrived) await Promise.race([capped, (now.loaded ??= loaded())]);
  for (let transitions = 0; !late; ) {
    // What the page has queued runs before this. After input the browser holds tasks back until it
    // has drawn, so the first look, which finds most actions over, does without.
    if (drawing || now?.arrived) await scheduler.postTask(() => {});
    if (!now || now !== following) break;
    const fresh = transitions < 3 ? document.getAnimations().filter((one) => !now.animations.has(one) && mayReveal(one, short)) : [];
    const animates = Date.now() - now.changedAt < 50 && Date.now() - start < short;
    const works = now.work.some((delay) => (delay === -2 ? animates : delay <= (now.changed.size ? short : long)));
    const queued = now.behind || now.departures.length || now.queuing.some((one) => !one.defaultPrevented);
    if ((works || queued || fresh.length) && !drawing) return clearTimeout(timer), (now.ticket = takeTicket()), { waits: true };
    if (works) {
      await Promise.race([capped, new Promise((resolve) => (now.wake = () => resolve(0)))]);
    } else if (fresh.length) {
      transitions++;
      for (const one of fresh) now.animations.add(one);
      await Promise.race([capped, pause(short), Promise.allSettled(fresh.map((one) => one.finished))]);
      // The page hears of the end when it next draws.
      await nextFrames();
    } else break;
  }
  clearTimeout(timer);
  if (now) Object.assign(now, { ticket: takeTicket(), behind: false });
  const leaving = now?.departures.splice(0).filter((one) => !one.defaultPrevented && /^(http|blob|data)/.test(one.destination.url));
  return {
    busy: late && (!now || now.arrived ? document.readyState === "loading" : now.work.includes(-1)),
    leaving: leaving?.filter((one) => !one.destination.sameDocument).map((one) => one.destination.url) ?? [],
    chooser: Boolean(now?.chooser),
    // The browser's message can quote the value.
    invalid: [...(now?.invalid ?? [])].filter((el) => el.validationMessage).slice(0, 8).map((el) => [idOf(el), secretOf(el) && !el.validity.valueMissing ? "" : el.validationMessage]),
  };
};
