// The page as it is drawn: shadow roots, slots, labels, and which fields hold secrets.

/** The built-in elements that may have a shadow root. Asking the browser is too slow to do for all. */
const SHADOW_HOSTS = /^(div|span|p|section|article|aside|header|footer|main|nav|blockquote|body|h[1-6])$|-/;

/** @param {Element} el @returns {ShadowRoot | null} */
function shadowOf(el) {
  if (el.shadowRoot) return el.shadowRoot;
  return el instanceof HTMLElement && SHADOW_HOSTS.test(el.localName) ? chrome.dom.openOrClosedShadowRoot(el) : null;
}

/** @param {Node} node @returns {Element | null} */
function flatParent(node) {
  const parent = node.parentNode;
  if (parent instanceof ShadowRoot) return parent.host;
  if (!(parent instanceof Element)) return null;
  if (parent.shadowRoot) return /** @type {Element} */ (node).assignedSlot ?? parent;
  // `assignedSlot` is null under a closed root.
  for (const slot of shadowOf(parent)?.querySelectorAll("slot") ?? []) {
    if (slot.assignedNodes().includes(node)) return slot;
  }
  return parent;
}

/** @param {Element} el @returns {Node[]} */
function flatChildren(el) {
  const children = el instanceof HTMLSlotElement ? el.assignedNodes() : [];
  if (children.length) return children;
  for (let child = (shadowOf(el) ?? el).firstChild; child; child = child.nextSibling) children.push(child);
  return children;
}

/** `start`, and every shadow root on or under it. @param {Document | ShadowRoot | Element} start */
function deepRoots(start = document) {
  const roots = [start];
  for (const root of roots) {
    const walker = document.createTreeWalker(root, NodeFilter.SHOW_ELEMENT);
    for (let node = /** @type {Node | null} */ (root); node; node = walker.nextNode()) {
      const inner = node instanceof Element && shadowOf(node);
      if (inner) roots.push(inner);
    }
  }
  return roots;
}

/** Matches in the document and in every shadow root. @param {string} selector @returns {Element[]} */
function deepAll(selector) {
  return deepRoots().flatMap((root) => [...root.querySelectorAll(selector)]);
}

/** @param {(root: Document | ShadowRoot) => Element | null} pick @returns {Element | null} */
function deepest(pick) {
  let el = pick(document);
  for (let root; el && (root = shadowOf(el)); ) {
    const inner = pick(root);
    if (inner?.getRootNode() !== root) break;
    el = inner;
  }
  return el;
}

function deepActive() {
  return deepest((root) => root.activeElement);
}

/** @param {number} x @param {number} y */
function deepAt(x, y) {
  return deepest((root) => root.elementFromPoint(x, y));
}

/** @type {Map<Node, Map<Element | null, Element[]>>} */
const labelsByRoot = new Map();

/** `el.labels` searches the whole tree for each field. @param {Element} el @returns {Element[]} */
function labelsOf(el) {
  const root = /** @type {Document | ShadowRoot} */ (el.getRootNode());
  let labels = labelsByRoot.get(root);
  if (!labels) {
    if (!labelsByRoot.size) queueMicrotask(() => labelsByRoot.clear());
    labels = Map.groupBy(root.querySelectorAll("label"), (label) => label.control);
    labelsByRoot.set(root, labels);
  }
  return labels.get(el) ?? [];
}

/** Where a frame's own viewport starts in this one, and how it is scaled. @param {Element} frame */
function contentBox(frame) {
  const { x, y, width } = frame.getBoundingClientRect();
  const style = getComputedStyle(frame);
  const scale = frame instanceof HTMLElement && frame.offsetWidth ? width / frame.offsetWidth : 1;
  return {
    x: x + (frame.clientLeft + parseFloat(style.paddingLeft)) * scale,
    y: y + (frame.clientTop + parseFloat(style.paddingTop)) * scale,
    scale,
  };
}

/** What a field's autocomplete, name, id, placeholder or label says when it holds a secret. */
const SECRET_HINTS = Object.entries({
  password: /pass ?(word|wd|phrase|code|wort)|\bpwd?\b|^(user |login )?pass$|mot de passe|contraseña|пароль|密码|密碼|パスワード/,
  code: /one ?time (code|pin)|\b(t?otp|2 ?fa|mfa|pin(?! ?code))\b|(verification|authenticat\w+|auth|sms|recovery|backup|digit) ?code/,
  card: /\bcc ?(num|csc|exp)|card ?(num|no\b|code|exp|verif)|(credit|debit) ?card$|\b(cvv|cvc|csc)|security ?code/,
});

/** A field stays secret once it has been: "show password" only changes its type. @type {WeakMap<Node, string>} */
const knownSecrets = new WeakMap();

new MutationObserver((records) => {
  for (const { target, oldValue } of records) if (oldValue?.toLowerCase() === "password") knownSecrets.set(target, "password");
}).observe(document, { subtree: true, attributeFilter: ["type"], attributeOldValue: true });

/** @param {Element} el @returns {string} "password", "code", "card", "hidden", or "" for no secret. */
function secretOf(el) {
  if (!(el instanceof HTMLInputElement || el instanceof HTMLTextAreaElement || el instanceof HTMLSelectElement)) return "";
  if (el.type === "hidden") return "hidden";
  if (/^(checkbox|radio|submit|button|reset|image|file|range|color)$/.test(el.type)) return "";
  let kind = knownSecrets.get(el);
  if (el.type === "password" || /disc|circle|square/.test(getComputedStyle(el).getPropertyValue("-webkit-text-security"))) kind = "password";
  // One box of a code that is typed a digit at a time.
  if (el.getAttribute("maxlength") === "1" && /numeric|tel|number/.test(el.inputMode + el.type)) kind ??= "code";
  if (!kind) {
    const root = /** @type {Document | ShadowRoot} */ (el.getRootNode());
    const labels = [...labelsOf(el), root.getElementById(el.getAttribute("aria-labelledby") ?? "")];
    const hints = ["name", "id", "placeholder", "aria-label"].map((name) => el.getAttribute(name));
    // A sentence that only mentions a password does not label one.
    const names = [...hints, ...labels.map((label) => label?.textContent?.trim())].filter((hint) => hint && hint.length < 60 && el.type !== "email");
    const words = [el.getAttribute("autocomplete") ?? "", ...names]
      .map((hint) => String(hint).replace(/([a-z])([A-Z])/g, "$1 $2").replace(/[-_.[\]]/g, " ").toLowerCase());
    kind = SECRET_HINTS.find(([, pattern]) => words.some((hint) => pattern.test(hint)))?.[0];
  }
  if (kind) knownSecrets.set(el, kind);
  return kind ?? "";
}
