// What a person can see of an element or a piece of text, and how far it is from the viewport.

/** The flags in a record. `facts.rs` has the same list. */
const SEEN = { BLOCK: 1, UNSEEN: 2, FAINT: 4, HIDDEN: 8, POINTER: 16, HOVER: 32, PRE: 64, FLOATING: 128 };

/** Inline elements that need no box of their own measured: their text has one. */
const PHRASING = /^(span|code|em|strong|b|wbr)$/;

/** @typedef {{ left: number, top: number, right: number, bottom: number }} Box */
/**
 * @typedef {object} Area
 * @property {Box} view What is on screen now.
 * @property {Box} reach What scrolling can bring on screen.
 * @property {number} weight
 */
/**
 * @typedef {object} Sight
 * @property {Element} el
 * @property {CSSStyleDeclaration} style
 * @property {Sight | null} outer
 * @property {number} flags
 * @property {number} opacity
 * @property {Box | null} box Null if it has none, or none worth measuring.
 * @property {number} away The distance of that box, or else of the nearest one around it.
 * @property {Area} area For the element's children.
 * @property {Area} anchored For those positioned absolutely, which escape static ancestors.
 * @property {Area} screen For fixed ones.
 * @property {boolean} scrolls
 * @property {number[]} [paper] The nearest background colour.
 * @property {boolean} isShort Whether it is a few lines high, and none of them is cut off.
 * @property {Box} [textBox] What stands for the box of each of its own texts.
 * @property {boolean} [keepsSpace]
 * @property {number} [ink] The flags of its own text.
 */

/** @param {Box} a @param {Box} b @returns {Box} */
function overlap(a, b) {
  const { max, min } = Math;
  return { left: max(a.left, b.left), top: max(a.top, b.top), right: min(a.right, b.right), bottom: min(a.bottom, b.bottom) };
}

/** Each read of the browser's own rectangle is a call. @param {Element | Range} what @returns {Box} */
function measure(what) {
  const { left, top, right, bottom } = what.getBoundingClientRect();
  return { left, top, right, bottom };
}

/** @param {Box} box @param {Box} reach */
function isWithin(box, reach) {
  const { max, min } = Math;
  return min(box.right, reach.right) - max(box.left, reach.left) > 1 && min(box.bottom, reach.bottom) - max(box.top, reach.top) > 1;
}

/**
 * Pixels from what is on screen; negative above it. In a narrow scroller they count for more, so
 * that a long sidebar does not crowd out the page.
 * @param {Box} box @param {Area} area
 */
function distance(box, { view, weight }) {
  const above = view.top - box.bottom;
  const most = Math.max(0, above, box.top - view.bottom, view.left - box.right, box.left - view.right);
  return Math.ceil(most * weight) * (most === above ? -1 : 1);
}

/** Everything that a scroller can show in `box`. @param {Element} el @param {Box} box @param {CSSStyleDeclaration} style */
function scrollReach(el, box, style) {
  const wider = el.scrollWidth - el.clientWidth;
  const taller = el.scrollHeight - el.clientHeight;
  // A right-to-left or reversed scroller counts backwards from its end.
  const left = wider && el.scrollLeft + (style.direction === "rtl" || style.flexDirection === "row-reverse" ? wider : 0);
  const top = taller && el.scrollTop + (style.flexDirection === "column-reverse" ? taller : 0);
  return { left: box.left - left, top: box.top - top, right: box.right + wider - left, bottom: box.bottom + taller - top };
}

/**
 * Every member is set from the start, so that all sights have one shape and are quick to read.
 * @param {Element} el @param {Sight | null} outer @param {Pick<Sight, "opacity" | "away" | "area" | "anchored" | "screen">} inherited
 * @returns {Sight}
 */
function newSight(el, outer, { opacity, away, area, anchored, screen }) {
  return { el, style: getComputedStyle(el), outer, flags: 0, opacity, box: null, away, area, anchored, screen, scrolls: false, paper: undefined, isShort: false, textBox: undefined, keepsSpace: undefined, ink: undefined };
}

function sightOfPage() {
  const el = document.documentElement;
  const view = { left: 0, top: 0, right: innerWidth, bottom: innerHeight };
  const bodyStyle = getComputedStyle(document.body ?? el);
  // The page's height is only an estimate while parts of it wait to be laid out.
  const reach = { ...scrollReach(document.scrollingElement ?? el, view, bodyStyle), bottom: Infinity };
  if (/hidden|clip/.test(getComputedStyle(el).overflowX + bodyStyle.overflowX)) [reach.left, reach.right] = [view.left, view.right];
  const area = { view, weight: 1, reach };
  const screen = { view, weight: 1, reach: view };
  return newSight(el, null, { opacity: 1, away: 0, area, anchored: area, screen });
}

/** @type {WeakMap<Node, { sheets: number, selector: string }>} */
const hoverRules = new WeakMap();

/** Whether a style rule shows this element while the pointer is over another. @param {Element} el */
function showsOnHover(el) {
  const root = /** @type {Document | ShadowRoot} */ (el.getRootNode());
  const { styleSheets, adoptedStyleSheets } = root;
  let known = hoverRules.get(root);
  if (known?.sheets !== styleSheets.length + adoptedStyleSheets.length) {
    const sheets = [...styleSheets, ...adoptedStyleSheets];
    const selectors = [];
    /** @type {[CSSStyleSheet | CSSGroupingRule, string][]} */
    const groups = sheets.map((sheet) => [sheet, "*"]);
    for (const [group, outer] of groups) {
      try {
        for (const rule of /** @type {Iterable<CSSStyleRule>} */ (/** @type {unknown} */ (group.cssRules))) {
          const selector = rule.selectorText?.replaceAll("&", `:is(${outer})`) ?? outer;
          if (rule.cssRules?.length) groups.push([rule, selector]);
          if (!/:hover\)*[ >+~]/.test(selector) || !rule.style) continue;
          const { display, visibility, opacity } = rule.style;
          if ((display && display !== "none") || visibility === "visible" || parseFloat(opacity) > 0) selectors.push(selector);
        }
      } catch {
        // Another origin's sheet cannot be read.
      }
    }
    known = { sheets: sheets.length, selector: `:is(${selectors.join().replace(/(?<!\\):hover/g, ":is(*)")})` };
    hoverRules.set(root, known);
  }
  return el.matches(known.selector);
}

/** @param {Animation} animation */
function isBrief(animation) {
  return animation.playState === "running" && Number(animation.effect?.getComputedTiming().endTime) < 2000;
}

/** @param {Element} el @param {Sight} outer @param {Box | null} measured Its box, if that is known. */
function sightOf(el, outer, measured) {
  const sight = newSight(el, outer, outer);
  const { style } = sight;
  const { display, cursor } = style;
  let flags = outer.flags & (SEEN.HOVER | SEEN.FAINT);
  const inline = display === "inline";
  if (!inline && !/^(inline|contents|ruby|math)/.test(display)) flags |= SEEN.BLOCK;
  if (cursor === "pointer") flags |= SEEN.POINTER;
  const plain = el.checkVisibility({ visibilityProperty: true });
  if (!plain && (display !== "contents" || outer.flags & SEEN.HIDDEN)) flags |= SEEN.HIDDEN;
  const opacity = Number(style.opacity);
  // What is fading in counts as there.
  if (opacity >= 0.05 || !el.getAnimations().some(isBrief)) sight.opacity *= opacity;
  if (sight.opacity < 0.05) flags |= SEEN.FAINT;
  if (flags & ~outer.flags & (SEEN.HIDDEN | SEEN.FAINT) && showsOnHover(el)) flags |= SEEN.HOVER;
  // A faded-out menu lets clicks through; a control that is only transparent takes them.
  if (flags & SEEN.FAINT && style.pointerEvents === "none") flags |= SEEN.UNSEEN;
  sight.flags = flags;
  if (!plain && !el.checkVisibility()) return sight;
  const { position } = style;
  if (inline && position === "static" && !(flags & SEEN.POINTER) && PHRASING.test(el.localName) && !el.hasAttribute("role")) return sight;

  const box = (sight.box = measured ?? measure(el));
  const height = box.bottom - box.top;
  if (position === "fixed" || position === "absolute") {
    sight.flags |= SEEN.FLOATING;
    sight.area = position === "fixed" && !(/** @type {HTMLElement} */ (el).offsetParent) ? outer.screen : outer.anchored;
  }
  const { area } = sight;
  const { view, reach } = area;
  sight.away = distance(box, area);
  let shown = isWithin(box, reach);
  if (!inline) {
    const clipped = /^rect\((\dpx,? ?){4}\)|^inset\((50|100)%/.test(sight.flags & SEEN.FLOATING ? style.clip.replace("auto", style.clipPath) : style.clipPath);
    // The root's overflow, or else the body's, belongs to the viewport.
    const isViewport = el === document.documentElement || (el === document.body && outer.style.overflow === "visible");
    if (clipped) shown = false;
    if (clipped || (!isViewport && style.overflow !== "visible")) {
      const { overflowX, overflowY } = style;
      const scrollsX = overflowX === "auto" || overflowX === "scroll";
      const scrollsY = overflowY === "auto" || overflowY === "scroll";
      // Scripted scrollers hide their overflow too, and are told from a clamp by their size alone.
      const long = scrollsY || (overflowY === "hidden" && height >= 100);
      const [own, all] = [overlap(box, reach), scrollsX || long ? scrollReach(el, box, style) : box];
      if (overflowX === "visible") [own.left, own.right] = [reach.left, reach.right];
      if (overflowY === "visible") [own.top, own.bottom] = [reach.top, reach.bottom];
      if (shown && scrollsX) [own.left, own.right] = [all.left, all.right];
      if (shown && long) [own.top, own.bottom] = [all.top, Infinity];
      if (clipped) own.right = own.left;
      const width = box.right - box.left;
      sight.scrolls = shown && ((scrollsY && all.bottom - all.top > height + 4) || (scrollsX && all.right - all.left > width + 4));
      const weight = sight.scrolls && width * 3 < outer.screen.view.right ? 6 : area.weight;
      sight.area = { view: overlap(view, box), reach: own, weight };
    }
  }
  if (position !== "static" || (sight.area !== outer.area && style.transform !== "none")) sight.anchored = sight.area;
  sight.isShort = height < 300 && box.top >= reach.top && box.bottom <= reach.bottom && (sight.area === area || /^(pre|code)$/.test(el.localName));
  if (inline) sight.textBox = box;
  // An empty link around a floated or positioned child is seen through that child.
  if (!shown && !(el.firstElementChild && isWithin(measure(el.firstElementChild), sight.area.reach))) sight.flags |= SEEN.UNSEEN;
  return sight;
}

/** @type {Map<string, number[]>} */
const knownColors = new Map();

/** @param {string} color @returns {number[]} Three channels and the alpha. */
function channels(color) {
  let known = knownColors.get(color);
  if (!known) {
    const [a, b, c, alpha = 1] = color.match(/[\d.]+/g)?.map(Number) ?? [];
    if (knownColors.size > 1000) knownColors.clear();
    knownColors.set(color, (known = color.startsWith("rgb") ? [a, b, c, alpha] : [a * 255, b * 255, c, alpha]));
  }
  return known;
}

/** @param {CSSStyleDeclaration} style */
function hasBackground(style) {
  return style.backgroundColor !== "rgba(0, 0, 0, 0)" || style.backgroundImage !== "none";
}

/** @param {Sight} sight @returns {number[]} */
function paperOf(sight) {
  let at = sight;
  for (; !at.paper && at.outer; at = at.outer) {
    const color = channels(at.style.backgroundColor);
    if (color[3]) at.paper = color;
    if (at.paper) break;
  }
  const paper = (at.paper ??= window === top && !at.style.colorScheme.includes("dark") ? [255, 255, 255, 1] : [0, 0, 0, 0]);
  for (at = sight; !at.paper && at.outer; at = at.outer) at.paper = paper;
  return paper;
}

/** Whether text is drawn in no colour, or in that of what lies behind it. @param {Sight} sight @param {Box} box */
function blendsIn(sight, box) {
  const paper = paperOf(sight);
  const ink = channels(sight.el instanceof SVGElement ? sight.style.fill : sight.style.webkitTextFillColor);
  const clear = ink[3] * sight.opacity < 0.05;
  if (!clear && (paper[3] < 0.9 || !(Math.max(Math.abs(ink[0] - paper[0]), Math.abs(ink[1] - paper[1]), Math.abs(ink[2] - paper[2])) < 8))) return false;
  // A gradient may show through the letters, or a picture or a layer may lie under them.
  for (let at = sight; at.outer; at = at.outer) {
    if (clear ? at.style.backgroundClip.includes("text") : at.style.backgroundImage !== "none") return false;
    if (clear) continue;
    if (["::before", "::after"].some((part) => hasBackground(getComputedStyle(at.el, part)))) return false;
    if (channels(at.style.backgroundColor)[3] || at.el === document.documentElement) break;
    for (let other = at.el.parentNode?.firstElementChild, left = 50; other && left--; other = other.nextElementSibling) {
      if (other === at.el || !isWithin(box, measure(other))) continue;
      const style = getComputedStyle(other);
      if (/^(img|picture|video|canvas|svg|rect|path|circle)$/.test(other.localName) || (style.display !== "inline" && (other.firstElementChild || hasBackground(style)))) return false;
    }
  }
  return true;
}

const textRange = new Range();

/** @param {Text} text @param {Sight} sight Its parent's. @returns {{ flags: number, away: number }} */
function sightOfText(text, sight) {
  if (sight.flags & SEEN.HIDDEN) return { flags: SEEN.HIDDEN | SEEN.UNSEEN, away: sight.away };
  let box = sight.textBox;
  if (!box) {
    textRange.selectNodeContents(text);
    box = measure(textRange);
  }
  sight.ink ??= (sight.flags & SEEN.FAINT || blendsIn(sight, box) ? SEEN.UNSEEN : 0) | (keepsSpace(sight) ? SEEN.PRE : 0);
  const legible = box.bottom - box.top > 4 && isWithin(box, sight.area.reach);
  // Measuring is the dearest step, and the rest of a short paragraph lies where its start does.
  if (legible && sight.isShort) sight.textBox = box;
  return { flags: sight.ink | (legible ? 0 : SEEN.UNSEEN), away: distance(box, sight.area) };
}

/** @param {Sight} sight */
function keepsSpace(sight) {
  return (sight.keepsSpace ??= sight.style.whiteSpaceCollapse !== "collapse");
}
