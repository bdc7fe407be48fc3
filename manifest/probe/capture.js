// Marks what a capture must not show, and notices if the page gets in the way.
// The worker's user style sheet does the painting: no style of the page's can outrank it.

const COVER_MARK = "data-tablatch-cover";
const COVERABLE = "input,textarea,select,iframe,frame,object,embed,fencedframe,:active-view-transition";

/** Ends the cover that is up, and says how many elements it hid, or null if it did not hold. @type {(() => number | null) | undefined} */
let coverEnd;
/** @type {Element | undefined} */
let coverLabels;

/** The browser's own rules, as for a full-screen element, outrank ours. @param {Element} el */
function coverShows(el) {
  const { visibility, filter } = getComputedStyle(el);
  return isFrame(el) ? visibility === "hidden" : filter === "contrast(0)";
}

/** Whether a frame has been drawn with the page as it is now. A frame out of sight is never drawn. */
function coverDrawn() {
  return new Promise((resolve) => {
    requestAnimationFrame(() => requestAnimationFrame(() => resolve(true)));
    setTimeout(resolve, 250, false);
  });
}

/**
 * Covers every secret field, and every frame but the `open` ones, for at most `ms`.
 * @param {{ open: number[], ms: number, medium: string }} args
 */
ops.cover = async ({ open, ms, medium }) => {
  coverEnd?.();
  /** @type {Set<Element>} */
  const covered = new Set();
  let held = true;
  let skipped = false;
  /** @param {Element} el */
  const consider = (el) => {
    if (el.matches(":active-view-transition")) {
      // It shows pictures that were taken before the cover, perhaps of a frame that has since gone.
      Reflect.get(el === document.documentElement ? document : el, "activeViewTransition")?.skipTransition();
      held &&= !el.matches(":active-view-transition");
      skipped = true;
    }
    if (covered.has(el) || (isFrame(el) ? open.includes(idOf(el)) : ["", "hidden"].includes(secretOf(el)))) return;
    covered.add(el);
    el.setAttribute(COVER_MARK, isFrame(el) ? "frame" : "field");
    marks.observe(el, { attributeFilter: [COVER_MARK] });
  };
  /** @param {Document | Element} start */
  const scan = (start) => {
    if (start instanceof Element && start.matches(COVERABLE)) consider(start);
    for (const root of deepRoots(start)) {
      if (root !== start || root === document) changes.observe(root, { subtree: true, childList: true, attributeFilter: ["type"] });
      root.querySelectorAll(COVERABLE).forEach(consider);
    }
  };
  const marks = new MutationObserver(() => (held = false));
  // Observers run before the next paint, so a field or frame that appears is never drawn bare.
  const changes = new MutationObserver((records) => {
    for (const { type, target, addedNodes } of records) {
      for (const node of type === "attributes" ? [target] : addedNodes) if (node instanceof Element) scan(node);
    }
  });
  const timer = setTimeout(() => coverEnd?.(), ms);
  coverEnd = () => {
    coverEnd = undefined;
    clearTimeout(timer);
    coverLabels?.remove();
    const drawn = [...covered].filter((el) => el.checkVisibility());
    held &&= !marks.takeRecords().length && drawn.every(coverShows);
    for (const observer of [marks, changes]) observer.disconnect();
    // Transitions stay off until the look is back, or the cover would fade out slowly.
    for (const el of covered) el.setAttribute(COVER_MARK, "off");
    for (const el of drawn) el.checkVisibility();
    for (const el of covered) el.removeAttribute(COVER_MARK);
    return held ? drawn.length : null;
  };
  scan(document);
  // A frame in another process is photographed as it was last drawn, which may be as its last document.
  const mayLag = window !== top && !frameElement && (covered.size > 0 || skipped || performance.now() < 1000);
  return medium === "print" || !mayLag || coverDrawn();
};

ops.uncover = undo.cover = () => coverEnd?.() ?? null;

/** Readies this frame for a key from its element. @param {{ key: string }} args */
ops.expect = ({ key }) => {
  // A parent of the same origin can read this world's globals, and the page cannot.
  Reflect.set(window, "coverKey", key);
  if (!frameElement) ops.listen({ key });
  return origin;
};

/** @param {{ node: number, key: string, origin: string }} args */
ops.greet = ({ node, key, origin }) => {
  const { contentDocument, contentWindow } = /** @type {HTMLIFrameElement} */ (nodeOf(node));
  if (contentDocument && contentWindow) return Reflect.get(contentWindow, "coverKey") === key;
  contentWindow?.postMessage(key, origin === "null" ? "*" : origin);
  return null;
};

/** @param {{ key: string }} args */
ops.greeted = async ({ key }) => Boolean(await announcements.get(key)) && announcements.delete(key);

/** Draws refs over the page until the cover ends. @param {{ labels: [string, DOMRectInit][] }} args */
ops.label = ({ labels }) => {
  coverLabels = document.createElement("div");
  const layer = coverLabels.attachShadow({ mode: "closed" }).appendChild(document.createElement("div"));
  layer.style.cssText = "all:initial;position:absolute;left:0;top:0;pointer-events:none;font:bold 11px/12px sans-serif;white-space:nowrap";
  for (const [ref, { x = 0, y = 0, width, height = 0 }] of labels) {
    const box = layer.appendChild(document.createElement("div"));
    box.style.cssText = `position:absolute;left:${x + scrollX}px;top:${y + scrollY}px;width:${width}px;height:${height}px;outline:1px solid #d4006a`;
    const tag = box.appendChild(document.createElement("span"));
    // Above its box a tag hides less of a small control, but could be taken for the one before.
    tag.style.cssText = `position:absolute;left:${Math.max(0, -x)}px;top:${y < 12 || height >= 24 ? 0 : -12}px;padding:0 2px;color:#fff;background:#d4006a`;
    tag.textContent = ref;
  }
  layer.popover = "manual";
  document.documentElement.append(coverLabels);
  // The top layer is above open dialogs too.
  layer.showPopover();
};

/** @param {{ node: number, stamp: number }} args */
ops.reveal = ({ node, stamp }) => {
  meant(node, stamp).scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
  return window === top || coverDrawn();
};

ops.screen = () => {
  const { scale, pageLeft, pageTop } = visualViewport ?? { scale: 1, pageLeft: scrollX, pageTop: scrollY };
  const [width, height] = scale === 1 || !visualViewport ? [innerWidth, innerHeight] : [visualViewport.width, visualViewport.height];
  const { scrollWidth, scrollHeight } = document.scrollingElement ?? document.documentElement;
  return {
    viewport: { x: pageLeft, y: pageTop, width, height },
    page: { x: 0, y: 0, width: scrollWidth, height: scrollHeight },
    density: devicePixelRatio,
    pinch: scale,
    blank: document.readyState !== "complete" && !performance.getEntriesByType("paint").length,
  };
};
