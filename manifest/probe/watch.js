// Finding elements and frames, waiting for changes, and scrolling.

/** @param {Element} el */
function isFrame(el) {
  return /^(i?frame|object|embed|fencedframe)$/.test(el.localName);
}

/** @param {{ selector: string }} args @returns {[number, boolean][]} Each match, and whether it is drawn. */
ops.query = ({ selector }) => {
  try {
    document.createDocumentFragment().querySelector(selector);
  } catch {
    fail("bad_request", "the target is not a valid CSS selector");
  }
  return deepAll(selector).slice(0, 1000).map((el) => [idOf(el), el.checkVisibility({ visibilityProperty: true })]);
};

/** The element at a point, or the one with focus. @param {{ point?: [number, number] }} args */
ops.at = ({ point }) => {
  const el = point ? deepAt(...point) : (deepActive() ?? document.documentElement);
  return el && placeOf(el);
};

/** @param {Element} el */
function placeOf(el) {
  const { x, y, width, height } = el.getBoundingClientRect();
  const frame = isFrame(el) ? { ...contentBox(el), src: el instanceof HTMLIFrameElement ? el.src.slice(0, 2000) : "" } : null;
  return { node: idOf(el), rect: { x, y, width, height }, frame };
}

/** @param {{ node: number }} args */
ops.place = ({ node }) => placeOf(/** @type {Element} */ (nodeOf(node)));

// Nothing tells an extension which element holds a frame. So a readable frame posts a key that only
// the worker knows, and its parent looks at who sent it. No message ever goes to another frame.

/** @type {Map<string, Promise<MessageEventSource | null>>} */
const announcements = new Map();

/** @param {{ key: string }} args */
ops.listen = ({ key }) => {
  const signal = AbortSignal.timeout(5000);
  const sender = new Promise((resolve) => {
    signal.onabort = () => resolve(null);
    /** @param {MessageEvent} event */
    const hear = (event) => {
      if (event.data !== key || !event.isTrusted) return;
      event.stopImmediatePropagation();
      resolve(event.source);
    };
    addEventListener("message", hear, { capture: true, signal });
  });
  announcements.set(key, sender);
};

/** @param {{ key: string }} args */
ops.announce = ({ key }) => parent.postMessage(key, "*");

/** @param {{ key: string }} args */
ops.heard = async ({ key }) => {
  const sender = await announcements.get(key);
  announcements.delete(key);
  /** @param {Element} el */
  const holds = (el) => sender && /** @type {HTMLIFrameElement} */ (el).contentWindow === sender;
  const frame = [...document.querySelectorAll("iframe")].find(holds) ?? deepAll("iframe,frame,object").find(holds);
  return frame ? idOf(frame) : null;
};

/**
 * Ends at the next change to the document, or after `ms`: changes in shadow roots and styles raise nothing here.
 * @param {{ ms: number }} args
 */
ops.changed = ({ ms }) =>
  new Promise((resolve) => {
    const events = new AbortController();
    const observer = new MutationObserver(end);
    const timer = setTimeout(end, ms);
    function end() {
      observer.disconnect();
      events.abort();
      clearTimeout(timer);
      resolve(null);
    }
    observer.observe(document, { subtree: true, childList: true, characterData: true, attributes: true });
    for (const type of ["readystatechange", "transitionend", "animationend", "input", "hashchange", "popstate"]) {
      addEventListener(type, end, { capture: true, signal: events.signal });
    }
  });

ops.ready = () => document.readyState;

/**
 * Moves a scroller by script: a wheel would change the number field or slider under it.
 * @param {{ node?: number, stamp: number, by?: [number, number], screens?: boolean, top?: number }} args
 */
ops.scroll = async ({ node, stamp, by, screens, top }) => {
  const target = node === undefined ? null : meant(node, stamp);
  const page = document.scrollingElement ?? document.documentElement;
  const sideways = by?.[0] && !by[1];
  /** @param {Element} el */
  const room = (el) => (sideways ? el.scrollWidth - el.clientWidth : el.scrollHeight - el.clientHeight);
  /** @param {Element} el */
  const scrolls = (el) => room(el) > 1 && /auto|scroll/.test(getComputedStyle(el)[sideways ? "overflowX" : "overflowY"]);
  let scroller = target;
  if (!target) {
    // An app shell or a dialog scrolls in the middle of a page that cannot.
    const locked = room(page) <= 1 || [page, document.body].some((el) => el && getComputedStyle(el).overflowY === "hidden");
    scroller = locked ? deepAt(innerWidth / 2, innerHeight / 2) : page;
  }
  while (scroller && scroller !== page && !scrolls(scroller)) scroller = flatParent(scroller);
  scroller ??= page;
  const before = [scroller.scrollLeft, scroller.scrollTop, target?.getBoundingClientRect().top];
  const [across, down] = screens ? [scroller.clientWidth * 0.9, scroller.clientHeight * 0.9] : [1, 1];
  if (by) scroller.scrollBy({ left: by[0] * across, top: by[1] * down, behavior: "instant" });
  else if (top !== undefined) scroller.scrollTo({ top, behavior: "instant" });
  else target?.scrollIntoView({ block: "center", inline: "nearest", behavior: "instant" });
  const moved = before.join() !== [scroller.scrollLeft, scroller.scrollTop, target?.getBoundingClientRect().top].join();
  if (moved && document.hidden) {
    // A tab in the background draws no frames, and a virtual list would never hear that it moved.
    (scroller === page ? document : scroller).dispatchEvent(new Event("scroll", { bubbles: scroller === page }));
  }
  if (moved) await ops.changed({ ms: 50 });
  const [at, end] = [sideways ? scroller.scrollLeft : scroller.scrollTop, room(scroller)].map(Math.round);
  return { moved, at, end, node: scroller === page ? null : idOf(scroller) };
};
