// Finding where an element can be hit, and making sure at the instant of each event that it is.

/* exported arm disarm holds */

/** @typedef {{ x: number, y: number }} Point */

/**
 * Watches the input of one step. It swallows what would reach the wrong element.
 * @typedef {object} Guard
 * @property {number} node
 * @property {number} stamp
 * @property {"pointer" | "keys"} kind
 * @property {number} [clicks] How many to expect.
 * @property {boolean} [secret] Keys may go to a secret field.
 * @property {boolean} [strict] All keys must go to the element, not only the first.
 * @property {boolean} [synthetic] The probe itself is sending an event.
 * @property {boolean} [pressed]
 * @property {boolean} [reacted] The page changed in answer to our own input.
 * @property {Event} [event]
 * @property {number} strokes Presses, releases and insertions seen.
 * @property {number} landed Clicks or keys that reached the element.
 * @property {"" | "missed" | "stale" | "secret"} fault
 */

/** @type {Guard | undefined} */
let guard;

const CONTROLS = "a[href], button, input, select, textarea, summary, [role=button], [role=link], [role=checkbox]";
const POINTER_EVENTS = ["pointerdown", "mousedown", "pointerup", "mouseup", "click", "auxclick", "dblclick", "contextmenu"];
const KEY_EVENTS = ["keydown", "keypress", "beforeinput", "keyup"];

/** @param {Element | null} el */
function lineage(el) {
  const all = [];
  for (; el; el = flatParent(el)) all.push(el);
  return all;
}

/** @param {Element} el @param {Element | null} inner */
function holds(el, inner) {
  return lineage(inner).includes(el);
}

/** A label in a drawing lets clicks through to the shape that it is written on. @param {Element} el @param {Element} hit */
function labelsShape(el, hit) {
  let label;
  for (let at = /** @type {Element | null} */ (el); at instanceof SVGElement && getComputedStyle(at).pointerEvents === "none"; at = at.parentElement) label = at;
  return el instanceof SVGTextContentElement && hit instanceof SVGGraphicsElement && label?.parentElement?.contains(hit);
}

/** 2 if a click on `hit` is one on `el`, 1 if a control inside it gets the click first, else 0.
 * @param {Element | null} hit @param {Element} el */
function reach(hit, el) {
  if (hit && labelsShape(el, hit)) return 2;
  const path = lineage(hit);
  const at = path.findIndex((one) => one === el || (one instanceof HTMLLabelElement && one.control === el));
  if (at < 0 || (hit !== el && hit && isFrame(hit))) return 0;
  if (!path.slice(0, at).some((one) => one.matches(CONTROLS))) return 2;
  return path[at] === el ? 1 : 0;
}

/** The boxes that an element, or failing that its content, is drawn in. @param {Element} el */
function boxesOf(el) {
  const content = new Range();
  content.selectNodeContents(el);
  const [own, inner] = [el, content].map((one) => () => [...one.getClientRects()].filter((box) => box.width && box.height));
  if (getComputedStyle(el).visibility !== "visible") return [];
  return own().length ? own() : inner();
}

/** The best point of `surfaces` in the viewport, and what is there. @param {Element} el @param {Element[]} surfaces */
function bestPoint(el, surfaces) {
  let best;
  for (const box of surfaces.flatMap(boxesOf).slice(0, 8)) {
    const [left, top] = [Math.max(box.left, 0), Math.max(box.top, 0)];
    const [width, height] = [Math.min(box.right, innerWidth) - left, Math.min(box.bottom, innerHeight) - top];
    for (const down of width > 0 && height > 0 ? [0.5, 0.15, 0.85] : []) {
      for (const across of [0.5, 0.25, 0.75, 0.04, 0.96]) {
        const [x, y] = [left + width * across, top + height * down];
        const hit = deepAt(x, y);
        const score = reach(hit, el);
        if (!best || score > best.score) best = { x, y, hit, score };
        if (score === 2) return best;
      }
    }
  }
  return best;
}

/** The browser picks the frame for a click from what was last drawn, which lags behind the layout.
 * @param {Point} point @param {boolean} scrolled */
function mayHitFrame({ x, y }, scrolled) {
  return window.length > 0 && (scrolled || document.elementsFromPoint(x, y).slice(1).some((one) => one.matches("iframe")));
}

/**
 * Scrolls to an element if need be, and arms the guard if it can be hit.
 * @param {{ node: number, stamp: number, point: Point | null, scroll: boolean, clicks: number, typing: boolean }} args
 */
ops.aim = ({ node, stamp, point, scroll, clicks, typing }) => {
  const el = meant(node, stamp);
  const path = lineage(el);
  const surfaces = typing ? [el.closest(CODE_EDITORS) ?? el, ...labelsOf(el)] : [el, ...labelsOf(el)];
  // A level or upright line in an SVG has an empty box, and can be hit all the same.
  const shown = surfaces.find((one) => point || boxesOf(one).length);
  if (!shown) return { problem: "hidden", other: handleOf(path.find((one) => boxesOf(one).length) ?? el) };
  if ((clicks || typing) && path.some((one) => one.matches(":disabled:not(fieldset), [aria-disabled=true]"))) return { problem: "disabled" };
  const moves = /^(transform|translate|scale|left|right|top|bottom|margin.*)$/;
  const moving = path.slice(1).some((one) => one.getAnimations().some((motion) => isMotion(motion, moves, 1000)));
  const hit = point && deepAt(point.x, point.y);
  let best = point ? { ...point, hit, score: reach(hit, el) } : scroll ? undefined : bestPoint(el, surfaces);
  let scrolled = false;
  // A field takes keys under a floating label or a placeholder, but not under a dialog.
  const isFree = () => best?.score || (typing && best && !lineage(best.hit).some((one) => !path.includes(one) && (one.matches("dialog") || getComputedStyle(one).position === "fixed")));
  for (const block of /** @type {const} */ (["center", "end", "start"])) {
    if (point || isFree()) break;
    shown.scrollIntoView({ block, inline: "nearest", behavior: "instant" });
    scrolled = true;
    best = bestPoint(el, surfaces);
  }
  if (!best) return { problem: "offscreen" };
  if (!isFree()) return { problem: "covered", other: best.hit && handleOf(best.hit) };
  if (clicks) arm({ kind: "pointer", node, stamp, clicks });
  const { x, y, width, height } = shown.getBoundingClientRect();
  return { at: { x: best.x, y: best.y }, box: [x, y, width, height], pan: pan(), undrawn: (scrolled && window !== top) || (!typing && mayHitFrame(best, scrolled)), moving, link: path.some((one) => one.matches("a[href]")) };
};

/** @param {Element} el */
function handleOf(el) {
  return [idOf(el), stampOf(el)];
}

/** The debugger's points count from the visual viewport, which a pinch moves. */
function pan() {
  return { x: visualViewport?.offsetLeft ?? 0, y: visualViewport?.offsetTop ?? 0 };
}

/** Carries a point from a frame into this document. A press that lands here instead is swallowed.
 * @param {{ node: number, at: Point, clicks: number }} args */
ops.through = ({ node, at, clicks }) => {
  const frame = /** @type {Element} */ (nodeOf(node));
  const box = contentBox(frame);
  const [x, y] = [box.x + at.x * box.scale, box.y + at.y * box.scale];
  const hit = deepAt(x, y);
  if (hit !== frame) return hit ? { problem: "covered", other: handleOf(hit) } : { problem: "offscreen" };
  if (clicks) arm({ kind: "pointer", node: 0, stamp: 0, clicks });
  return { at: { x, y }, pan: pan() };
};

/** A change that the page makes in answer to our press does not make the element another one. */
const reactions = new MutationObserver(() => {
  if (!guard?.event?.eventPhase || guard.fault) return;
  guard.reacted = true;
  const el = nodesById.get(guard.node)?.deref();
  if (el instanceof Element && el.isConnected) guard.stamp = stampOf(el);
});

/** @param {Omit<Guard, "strokes" | "landed" | "fault">} wanted */
function arm(wanted) {
  guard = { ...wanted, strokes: 0, landed: 0, fault: "" };
  for (const type of [...POINTER_EVENTS, ...KEY_EVENTS]) addEventListener(type, inspect, true);
  if (wanted.kind === "pointer") reactions.observe(document, { subtree: true, childList: true, characterData: true, attributes: true });
}

function disarm() {
  guard = undefined;
  reactions.disconnect();
  for (const type of [...POINTER_EVENTS, ...KEY_EVENTS]) removeEventListener(type, inspect, true);
}

/** @param {Guard} now */
function guarded({ node, stamp }) {
  try {
    return meant(node, stamp);
  } catch {
    return undefined;
  }
}

/** @param {Guard} now @param {MouseEvent} event @returns {Guard["fault"]} */
function judgePointer(now, event) {
  const starts = event.type === "pointerdown";
  const ends = event.type === "click" || event.type === "auxclick" || event.type === "contextmenu";
  if (!(starts ? now.landed < Number(now.clicks) : now.pressed && (ends || event.type === "pointerup"))) return "";
  const el = guarded(now);
  const first = /** @type {Element} */ (event.composedPath()[0]);
  const hit = first instanceof Element && shadowOf(first) ? deepAt(event.clientX, event.clientY) : first;
  const lands = el && (reach(hit, el) || (!starts && first.hasPointerCapture?.(/** @type {PointerEvent} */ (event).pointerId)));
  if (!el && !(now.reacted && !nodesById.get(now.node)?.deref()?.isConnected)) return now.node ? "stale" : "missed";
  if (starts && el && !lands) return "missed";
  if (!starts && el && !lands && !boxesOf(el).some((box) => event.x >= box.left && event.x <= box.right && event.y >= box.top && event.y <= box.bottom)) {
    // It moved while the button was down, as when leaving a field adds a line above it. The
    // release would go to what took its place, so the click is finished on the element itself.
    if (!boxesOf(el).length) return "";
    const rest = event.button ? ["pointerup", "mouseup", "auxclick"] : ["pointerup", "mouseup", "click"];
    for (const type of rest.slice(ends ? 2 : 0)) el.dispatchEvent(new PointerEvent(type, event));
    return "missed";
  }
  if (starts) now.landed++;
  now.pressed = !ends;
  return "";
}

/** @param {Guard} now @param {Event} event @returns {Guard["fault"]} */
function judgeKey(now, event) {
  if (event.type === "keyup") return "";
  const active = deepActive();
  if (active && !now.secret && secretOf(active)) return "secret";
  if (now.stamp && !now.landed && !guarded(now)) return "stale";
  const el = /** @type {Element | undefined} */ (nodesById.get(now.node)?.deref());
  if (el && (now.strict || !now.landed) && !hasFocus(el)) return "missed";
  now.landed++;
  return "";
}

/** @param {Event} event */
function inspect(event) {
  const now = guard;
  if (!now || !(event.isTrusted || now.synthetic) || POINTER_EVENTS.includes(event.type) !== (now.kind === "pointer")) return;
  const inserts = event instanceof InputEvent && event.inputType === "insertText" && now.event?.type !== "keypress";
  if (inserts || /^(pointer|key)(down|up)$/.test(event.type)) now.strokes++;
  now.event = event;
  now.synthetic = false;
  now.fault ||= event instanceof MouseEvent ? judgePointer(now, event) : judgeKey(now, event);
  if (!now.fault) return;
  event.preventDefault();
  event.stopImmediatePropagation();
}

/** What became of the input since the guard was armed. */
ops.verdict = () => {
  const { landed = 0, fault = "" } = guard ?? {};
  disarm();
  return { landed, fault: fault || null };
};
