// Walks the document and reports it as flat records, which `facts.rs` reads. Records end in \f,
// their fields are parted by \x7f, and an attribute's name and value by \b. Messages travel as JSON,
// which takes six characters for most other control codes.

/** Past either, the walk stops and says so. */
const MAX_FACTS = { records: 600_000, chars: 24_000_000 };
const FACT_ATTRIBUTES = /^(aria-|(role|href|alt|title|placeholder|type|tabindex|onclick|draggable|readonly|required|multiple|size|list|open|label|scope|colspan|rowspan|start|data-placeholder)$)/;
/** What else may hint at the purpose of a control without words. */
const HINT_ATTRIBUTES = /^(class|id|name|src|xlink:href|icon|data-(icon|testid|tooltip|title))$/;
/** Elements that the agent may want to name. Which of them get a ref is decided in Rust. */
const NAMEABLE = /^(a|button|input|select|textarea|summary|iframe|frame|object|embed|table|dialog|canvas|video|audio)$/;
const OPAQUE = /^(select|textarea|iframe|frame|object|embed|canvas|video|audio|script|style|head|template|noscript|title|defs)$/;

/**
 * What an action is compared against: the elements that were walked or skipped before it, and
 * those that it touched.
 * @type {{ near: Map<Element, boolean>, touched: Set<Element>, observer: MutationObserver, y: number } | undefined}
 */
let baseline;

function startBaseline() {
  baseline?.observer.disconnect();
  /** @type {Set<Element>} */
  const touched = new Set();
  const observer = new MutationObserver((records) => {
    for (const { target, addedNodes, attributeName, oldValue } of records) {
      // Of the changes to attributes, only those that may have revealed something count.
      if (attributeName && attributeName !== "hidden" && !/none|hid/.test(oldValue ?? "")) continue;
      for (const node of addedNodes.length ? addedNodes : [target]) {
        const el = node instanceof Element ? node : node.parentElement;
        if (el && touched.size < 40) touched.add(el);
      }
    }
    if (touched.size >= 40) observer.disconnect();
  });
  observer.observe(document, { subtree: true, childList: true, characterData: true, attributeFilter: ["hidden", "class", "style"], attributeOldValue: true });
  return (baseline = { near: new Map(), touched, observer, y: scrollY });
}

/**
 * Elements to walk wherever their ancestors lie: a banner fixed to the screen may sit in the footer.
 * @param {boolean} scrolled Since the baseline. What is on screen would then pass for new.
 */
function pinnedElements(scrolled) {
  const spots = [[0.5, 0.5], [0.5, 0.96], [0.06, 0.94], [0.94, 0.94], [0.5, 0.04], [0.94, 0.06]];
  return [
    ...[...document.querySelectorAll("dialog[open],[popover],[role$=dialog],[role=alert],[role=status]")].slice(0, 50),
    ...(scrolled ? [] : spots).map(([x, y]) => deepAt(x * innerWidth, y * innerHeight)),
    deepActive(),
  ];
}

/** How far off an element is if that is past `limit`, or else 0. @param {Element} el @param {Box} box @param {Sight} outer @param {number} limit */
function farAway(el, box, { area }, limit) {
  const height = box.bottom - box.top;
  const away = distance(box, area);
  // An element without height may hold something fixed, and content may overflow a short one.
  if (!height || Math.abs(away) <= limit) return 0;
  return away < 0 && (el.scrollHeight - height) * area.weight > -away - limit ? 0 : away;
}

/** Whether a control shows only an icon, or nothing. @param {Element} el @param {Memo} memo */
function isWordless(el, memo) {
  return !/[\p{L}\p{N}]/u.test(partsOf(el, memo).join()) && !el.hasAttribute("aria-label") && !el.getElementsByTagName("*")[20];
}

/** @param {string} text */
function factText(text) {
  return text.replace(/[\f\x7f\b]/g, " ");
}

/** @param {string} name @param {unknown} value */
function fact(name, value, most = 2000) {
  return `\x7f${name}\b${factText(String(value).slice(0, most))}`;
}

/** The live state of a form control. Of a secret, only the length. @param {Element} el */
function fieldFacts(el) {
  const secret = secretOf(el);
  let facts = el.matches(":disabled") ? fact("@disabled", "") : "";
  if (el.matches(":user-invalid")) facts += fact("@invalid", "");
  if (el instanceof HTMLInputElement) {
    facts += fact("@type", el.type);
    if (el.checked || el.indeterminate) facts += fact("@checked", el.indeterminate ? "mixed" : "true");
    if (el.files) return facts + fact("@value", [...el.files].map((file) => file.name).join(", "));
  }
  const { value } = /** @type {HTMLInputElement} */ (el);
  if (secret) return facts + fact("@secret", secret) + fact("@length", value.length);
  if (el instanceof HTMLSelectElement) {
    for (const option of [...el.options].slice(0, 5000)) facts += option.hidden && !option.selected ? "" : fact(option.selected ? "@chosen" : "@option", option.label);
    return facts;
  }
  return el instanceof HTMLButtonElement || value === undefined ? facts : facts + fact("@value", value, 1_000_000);
}

/** Words that are in no text node: generated content, and an SVG's title. @param {Element} el */
function drawnWords(el) {
  let facts = el.localName === "svg" ? fact("@title", el.querySelector("title")?.textContent ?? "") : "";
  for (const part of ["before", "after"]) {
    const style = getComputedStyle(el, `::${part}`);
    const words = /"([^"]*)"$/.exec(style.content)?.[1];
    if (words && style.display !== "none") facts += fact(`@${part}`, style.display === "inline" ? words : ` ${words} `);
  }
  return facts;
}

/** The element around a wordless control that may say what it is for. @param {Element} el */
function surroundings(el) {
  let scope = el;
  for (let up = 0; up < 4 && (/^(select|textarea)$/.test(scope.localName) || !scope.textContent?.trim()); up++) {
    const parent = flatParent(scope);
    if (!parent || parent.getElementsByTagName("*").length > 300) break;
    scope = parent;
  }
  return scope;
}

/**
 * @typedef {object} CollectOptions
 * @property {number} [root] Walk only this element, and the way to it.
 * @property {number} [stamp] What the root must still mean.
 * @property {number} [most] The most records to report.
 * @property {number} [near] Skip what lies more than this many screens from the viewport.
 * @property {"before" | "after"} [look] Cover the same ground before and after an action.
 * @property {boolean} [texts] Stamp every element that has text.
 * @property {boolean} [prose] Resolve addresses, and report the classes of code.
 * @property {boolean} [boxes] Report where stamped elements are.
 */

/** @param {CollectOptions} options */
ops.collect = ({ root: rootId, stamp: rootStamp, most = MAX_FACTS.records, near, look, texts, prose, boxes }) => {
  const root = rootId === undefined ? null : rootStamp ? meant(rootId, rootStamp) : /** @type {Element} */ (nodeOf(rootId));
  const scope = root && surroundings(root);
  const seen = look === "before" ? startBaseline() : look ? baseline : undefined;
  /** Each element that must be walked, and its child on the way down. @type {Map<Element, Element | null>} */
  const path = new Map();
  /** @param {(Element | null)[]} elements */
  const pin = (elements) => {
    for (let el of elements) {
      for (let child = null; el && !path.has(el); [child, el] = [el, flatParent(el)]) path.set(el, child);
    }
  };
  pin([root]);
  // A small page is walked whole. What shadow roots add to its size shows only on the way.
  const skipFrom = !near ? Infinity : document.getElementsByTagName("*")[400] ? 0 : 1500;
  for (const el of seen?.touched ?? []) {
    const parts = el.getElementsByTagName("*");
    pin(parts[30] ? [el] : [el, ...parts]);
  }
  let skipping = false;
  const [memo, active, limit] = [newMemo(), deepActive(), innerHeight * (near ?? 1)];
  /** @type {Set<Element>} */
  const labels = new Set();
  /** @type {number[]} */
  const frames = [];
  let [facts, records] = ["", 0];
  /** @type {Sight | undefined} */
  let pageSight;

  /** @param {Element} el @param {Sight} sight @param {boolean} hinted */
  const attributes = (el, sight, hinted) => {
    let found = "";
    const { localName: tag } = el;
    for (const name of el.getAttributeNames()) {
      if (name === "href" && prose && el instanceof HTMLAnchorElement) found += fact(name, el.href);
      else if (name === "src" && prose && el instanceof HTMLImageElement) found += fact(name, el.src);
      else if (FACT_ATTRIBUTES.test(name) || ((hinted || (prose && /^(pre|code)$/.test(tag)) || (name === "id" && /^h\d$/.test(tag))) && HINT_ATTRIBUTES.test(name))) found += fact(name, el.getAttribute(name));
      else if (name === "contenteditable" && /** @type {HTMLElement} */ (el).isContentEditable) found += fact("@editable", "");
    }
    /** @param {string} name @param {(Element | null)[]} all */
    const refer = (name, all) => {
      const known = all.filter((label) => label !== null);
      for (const label of known) labels.add(label);
      if (known.length) found += fact(name, known.map(idOf).join(" "));
    };
    if (found.includes("\x7faria-labelledby")) {
      const ids = String(el.getAttribute("aria-labelledby")).split(/\s+/, 20);
      refer("@by", ids.map((id) => /** @type {Document} */ (el.getRootNode()).getElementById(id)));
    }
    if (/^(input|select|textarea|button|meter|progress|output)$/.test(tag)) {
      found += fieldFacts(el);
      refer("@labels", labelsOf(el));
    }
    if (el instanceof HTMLLabelElement && el.control) found += fact("@for", idOf(el.control));
    if (tag === "dialog" && el.matches(":modal")) found += fact("@modal", "");
    if (el === active) found += fact("@focused", "");
    if (sight.scrolls) found += fact("@scroll", [el.scrollLeft, el.scrollWidth - el.clientWidth, el.scrollTop, el.scrollHeight - el.clientHeight].map(Math.round).join(" "));
    // Generated content is too dear to ask of every link.
    return hinted || (/^(button|summary|svg)$/.test(tag) && !found.includes("\x7faria-label\b")) ? found + drawnWords(el) : found;
  };

  /** @param {Element} start @param {boolean} isLabel A label names its control even when it is hidden. */
  const walk = (start, isLabel) => {
    const stack = [{ nodes: /** @type {Node[]} */ ([start]), next: 0, sight: (pageSight ??= sightOfPage()), depth: 0, short: false, hinted: false, inside: isLabel || !root }];
    const stop = isLabel ? Math.min(records + 200, MAX_FACTS.records) : most;
    let [skipped, afterBlock] = [0, true];
    while (stack.length) {
      if (records >= stop || facts.length > MAX_FACTS.chars) return false;
      const top = stack[stack.length - 1];
      const node = top.nodes[top.next++];
      if (!node) {
        if (top.sight.flags & SEEN.BLOCK) afterBlock = true;
        stack.pop();
        skipped = 0;
      } else if (node instanceof Text) {
        const { data } = node;
        const blank = !/\S/.test(data);
        if (blank && (skipped || (afterBlock && !keepsSpace(top.sight)))) continue;
        const { flags, away } = blank ? { flags: keepsSpace(top.sight) ? SEEN.PRE : 0, away: top.sight.away } : sightOfText(node, top.sight);
        const kept = data.slice(0, near || isLabel || most < MAX_FACTS.records ? 50_000 : MAX_FACTS.chars);
        if (skipped && !(flags & SEEN.HIDDEN) && Math.abs(away) > limit) continue;
        facts += `${top.depth}\x7f\x7f${flags}\x7f${away}\x7f${factText(kept)}\f`;
        if (kept.length < data.length) facts += `${top.depth}\x7f…\x7f0\x7f${limit | 0}\f`;
        afterBlock = false;
        skipped = 0;
        records++;
      } else if (node instanceof Element) {
        if (!skipping && records >= skipFrom) pin(pinnedElements(Boolean(seen && seen.y !== scrollY)));
        skipping = records >= skipFrom;
        const known = isLabel || path.has(node) || seen?.near.get(node);
        const { localName: tag } = node;
        // Words in a short block are as near as the block is.
        const isNear = known ?? (!skipping || (top.short && PHRASING.test(tag)));
        const measured = isNear ? null : measure(node);
        const far = measured ? farAway(node, measured, top.sight, limit) || (known === false ? 1 : 0) : 0;
        if (!isLabel) seen?.near.set(node, !far);
        if (far) {
          if (Math.sign(far) !== skipped) facts += `${top.depth}\x7f…\x7f0\x7f${far}\f`;
          skipped = Math.sign(far);
          // The text that follows is then measured too, and not shown with holes in it.
          if (top.sight.isShort && top.sight.flags & SEEN.BLOCK) Object.assign(top.sight, { isShort: false, textBox: undefined });
          continue;
        }
        const sight = sightOf(node, top.sight, measured);
        const { box, away } = sight;
        const unrendered = sight.flags & SEEN.HIDDEN && !box;
        const wanted = isLabel || sight.flags & SEEN.HOVER || (root && path.has(node)) || (tag === "use" && top.hinted) || (tag === "input" && labelsOf(node).length);
        if (unrendered && !wanted && !(root && top.sight.flags & SEEN.HIDDEN)) continue;
        const inside = top.inside || node === scope;
        const nodes = OPAQUE.test(tag) ? [] : inside ? childrenOf(node, memo) : [/** @type {Element} */ (path.get(node))];
        const clickable = sight.flags & SEEN.POINTER && (!(top.sight.flags & SEEN.POINTER) || /^(li|tr)$/.test(tag));
        const nameable = NAMEABLE.test(tag) || clickable || sight.scrolls || node === root || (node.hasAttributes() && node.matches("[role],[tabindex],[onclick],[contenteditable],[draggable=true]"));
        const hinted = top.hinted || (nameable && inside && isWordless(node, memo));
        const stamped = !isLabel && (node === root || (inside && (nameable || (texts && (sight.flags & SEEN.BLOCK || tag === "img" || nodes.some((child) => child instanceof Text && /\S/.test(child.data)))))));
        let found = attributes(node, sight, hinted);
        let { depth } = top;
        const changesSight = (sight.flags ^ top.sight.flags) & ~SEEN.BLOCK & (SEEN.HIDDEN | SEEN.POINTER);
        if (found || stamped || tag !== "span" || sight.flags & SEEN.BLOCK || box || changesSight || node === start || node.id) {
          if (boxes && stamped && box) found += fact("@box", [box.left, box.top, box.right, box.bottom].map(Math.round).join(" "));
          const id = stamped || nameable || isLabel || sight.flags & SEEN.BLOCK || tag === "label" || node.hasAttribute("id") ? idOf(node) : 0;
          facts += `${depth++}\x7f${factText(tag.slice(0, 100))}\x7f${sight.flags}\x7f${away}\x7f${id}\x7f${stamped ? stampOf(node, memo) : 0}${found}\f`;
          if (inside) records++;
          if (stamped && isFrame(node) && !(sight.flags & (SEEN.HIDDEN | SEEN.UNSEEN | SEEN.FAINT))) frames.push(id);
        }
        afterBlock = Boolean(sight.flags & SEEN.BLOCK);
        skipped = 0;
        const closed = node instanceof HTMLDetailsElement ? !node.open : box && sight.flags & SEEN.BLOCK && node.hasAttribute("hidden") && sight.style.contentVisibility === "hidden";
        const short = nodes.length < 50 && (box ? sight.isShort : top.short);
        stack.push({ nodes: closed ? nodes.filter((child) => child instanceof Element) : nodes, next: 0, sight, depth, short, hinted, inside });
      }
    }
    return true;
  };

  const complete = !document.documentElement || walk(document.documentElement, false);
  const main = facts;
  facts = "";
  for (const label of [...labels]) walk(label, true);
  const page = document.scrollingElement ?? document.documentElement;
  return {
    facts: main.toWellFormed(),
    labels: facts.toWellFormed(),
    complete,
    frames,
    scroll: [scrollY, page ? page.scrollHeight - page.clientHeight : 0].map(Math.round),
    loading: document.readyState === "loading",
    type: document.contentType,
  };
};
