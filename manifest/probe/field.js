// Facts about form fields and editors, and the ways of setting them that keys cannot do.

/* exported CODE_EDITORS hasFocus */

/** These draw only the lines in view, and most take their keys through a hidden field. */
const CODE_EDITORS = ".monaco-editor, .ace_editor, .cm-editor, .CodeMirror";
const FIELDS = "input:not([type=hidden]), textarea, select, [contenteditable]:not([contenteditable=false])";

/** The field that an element stands for: itself, its label's control, or the only one inside it.
 * @param {Element} el @returns {HTMLInputElement} Or any other element. */
function fieldOf(el) {
  const editor = el.matches("input") ? null : (el.closest(CODE_EDITORS) ?? (el.matches(FIELDS) ? null : el.querySelector(CODE_EDITORS)));
  const inner = [...(shadowOf(el) ?? el).querySelectorAll(FIELDS)].filter((one) => one.matches("[type=file]") || one.checkVisibility());
  let field = editor?.querySelector(".native-edit-context, .cm-content, textarea") ?? (el instanceof HTMLLabelElement && el.control);
  if (!field && el instanceof HTMLElement && el.isContentEditable) field = el.closest("[contenteditable]") ?? document.body;
  return /** @type {HTMLInputElement} */ (field || (!el.matches(FIELDS) && inner.length === 1 ? inner[0] : el));
}

/** The group of radio buttons that an element is, or whose legend it is in. @param {Element} el */
function radioGroupOf(el) {
  const group = el.closest("legend")?.parentElement ?? el;
  return group.matches("fieldset, [role=radiogroup], [role=group]") && group.querySelector("[type=radio], [role=radio]") ? group : null;
}

/** @param {Element} el */
function hasFocus(el) {
  const active = deepActive();
  return el === document.body || active === fieldOf(el) || (holds(el, active) && !(active && isFrame(active)));
}

/** @param {{ node: number }} args */
ops.field = ({ node }) => {
  const target = /** @type {Element} */ (nodeOf(node));
  const el = fieldOf(target);
  const secret = Boolean(secretOf(el));
  const native = el.matches("input, textarea, select");
  const text = native ? el.value : (el.ariaValueNow ?? el.innerText ?? "");
  const state = target.ariaChecked || target.ariaPressed || null;
  const list = el instanceof HTMLSelectElement ? el : el.list;
  return {
    node: idOf(el),
    kind: el.closest(CODE_EDITORS) && !el.matches("input") ? "code" : native ? el.type : el.isContentEditable ? "rich" : radioGroupOf(el) ? "radios" : "",
    secret,
    value: secret ? "" : text,
    length: text.length,
    maxLength: el.maxLength ?? -1,
    readOnly: Boolean(el.readOnly) || el.ariaReadOnly === "true",
    checked: el.matches("input:is([type=checkbox], [type=radio])") ? el.checked : state && state === "true",
    mixed: (el.type === "checkbox" && el.indeterminate) || state === "mixed",
    options: [...(list?.options ?? [])].map((one) => ({ label: one.label || one.value, value: one.value, disabled: one.matches(":disabled"), selected: one.selected && !secret })),
    mac: navigator.userAgent.includes("Macintosh"),
  };
};

/** What the next keys must find unchanged. @type {{ node: number, stamp: number } | undefined} */
let justFocused;

/** Gives an element the focus and places the caret. @param {{ node: number, stamp: number, caret: string | null }} args */
ops.focus = async ({ node, stamp, caret }) => {
  const target = meant(node, stamp);
  const el = !caret && target.matches(`${CONTROLS}, [tabindex]`) ? /** @type {HTMLInputElement} */ (target) : fieldOf(target);
  if (window !== top) window.focus();
  el.focus({ preventScroll: true });
  if (!hasFocus(target)) return "refused";
  // Some fields are read-only until they have the focus, to keep autofill away.
  if (caret && (el.readOnly || el.ariaReadOnly === "true")) return "readonly";
  if (caret === "all" && el.select) el.select();
  else if (caret === "all") getSelection()?.selectAllChildren(el);
  else if (caret === "end") getSelection()?.modify("move", "forward", "documentboundary");
  // What the page shows in answer to the focus does not make the field another one.
  await Promise.resolve();
  justFocused = el.matches("input, select") ? { node, stamp: stampOf(target) } : undefined;
  return "taken";
};

/** @param {{ node: number, secret: boolean, strict: boolean }} args */
ops.guardKeys = (args) => {
  arm({ ...args, stamp: justFocused?.node === args.node ? justFocused.stamp : 0, kind: "keys" });
  justFocused = undefined;
  const active = deepActive();
  return (window === top || document.hasFocus()) && !(active && isFrame(active));
};

/** Tab hands the focus to a frame in another process by messages. Until those are through, no
 * element has it, and no event tells of their end. Says whether an element or a frame has it now. */
ops.tabbed = async () => {
  const isHeld = () => ![null, document.body].includes(/** @type {HTMLElement} */ (document.activeElement));
  for (const end = Date.now() + 500; !isHeld() && Date.now() < end; ) await pause(2);
  return isHeld();
};

/** @param {Element} el */
function announceChange(el) {
  for (const type of ["input", "change"]) el.dispatchEvent(new Event(type, { bubbles: true, composed: type === "input" }));
}

/** What an input of this type would make of a value. @param {{ node: number, value: string }} args */
ops.sanitize = ({ node, value }) => {
  const el = fieldOf(/** @type {Element} */ (nodeOf(node)));
  const { type, min, max, step } = el;
  return Object.assign(document.createElement("input"), { min, max, step, type }, { value }).value;
};

/** Frameworks watch `value` through a setter in their own world, so a write from here is news to them.
 * @param {{ node: number, stamp: number, value?: string, options?: number[] }} args */
ops.set = ({ node, stamp, value, options }) => {
  const el = fieldOf(meant(node, stamp));
  if (el instanceof HTMLSelectElement) for (const one of el.options) one.selected = Boolean(options?.includes(one.index));
  else el.value = String(value);
  announceChange(el);
};

/**
 * Pastes into, or copies from, an editor through an event of our own; the clipboard is not involved.
 * Returns the text if the editor handled the event.
 * @param {{ node: number, type: "paste" | "copy", text?: string, rich?: boolean }} args
 */
ops.transfer = ({ node, type, text, rich }) => {
  const el = fieldOf(/** @type {Element} */ (nodeOf(node)));
  const clipboardData = new DataTransfer();
  if (text) clipboardData.setData("text/plain", text);
  if (text && rich) {
    // As plain text, blank lines and indents would be dropped.
    const lines = text.split("\n").map((line) => Object.assign(document.createElement("p"), { textContent: line }));
    for (const line of lines) line.style.whiteSpace = "pre-wrap";
    clipboardData.setData("text/html", lines.map((line) => line.outerHTML).join(""));
  }
  const event = new ClipboardEvent(type, { clipboardData, bubbles: true, cancelable: true, composed: true });
  return secretOf(el) || el.dispatchEvent(event) ? null : clipboardData.getData("text/plain");
};

/** The entries of an open list: those marked as such, or else the lines that the action brought up.
 * @param {{ node: number }} args */
ops.entries = ({ node }) => {
  const el = /** @type {Element} */ (nodeOf(node));
  const root = /** @type {Document} */ (el.getRootNode());
  const ids = [el, fieldOf(el)].flatMap((one) => ["aria-controls", "aria-owns"].flatMap((name) => one.getAttribute(name)?.split(" ") ?? []));
  const marked = "[role=option], [role^=menuitem], [role=treeitem], [role=radio], [type=radio]:not([aria-hidden=true], [role=radio] *, [role=option] *, [role^=menuitem] *)";
  const within = (/** @type {(Node | null)[]} */ nodes, /** @type {string} */ selector) => [...new Set(nodes.flatMap((one) =>
    one instanceof Element && one.isConnected ? [one, ...one.querySelectorAll(selector)].filter((inner) => inner.matches(selector) && [inner, ...labelsOf(inner)].some((part) => boxesOf(part).length)) : []))];
  const fresh = [...(following?.changed ?? [])].filter((one) => !one.contains(el));
  const isLine = (/** @type {Element} */ one) => [...one.childNodes].some((child) => child instanceof Text && child.data.trim());
  const found = [
    () => within([radioGroupOf(el) ?? el, ...ids.map((id) => root.getElementById(id))], marked),
    () => within(fresh, marked),
    () => within(fresh, "li"),
    () => within(fresh, "*").filter((one) => isLine(one) && !(one.parentElement && isLine(one.parentElement))),
  ].reduce((/** @type {Element[]} */ best, next) => (best.length ? best : next()), []);
  return found.slice(0, 2000).map((one) => ({
    node: idOf(one),
    stamp: stampOf(one),
    label: one.ariaLabel ?? /** @type {HTMLElement} */ (labelsOf(one)[0] ?? one).innerText ?? "",
    value: one.getAttribute("data-value") ?? one.getAttribute("value"),
    marked: one.matches(marked),
    toggles: Boolean(one.closest("[aria-multiselectable=true], [role=menuitemcheckbox]")),
    disabled: one.matches(":disabled, [aria-disabled=true]"),
    selected: one.matches(":checked") || (one.ariaSelected ?? one.ariaChecked) === "true",
  }));
};

/** The parts of the files on their way to an input. @type {Uint8Array<ArrayBuffer>[][]} */
let parcels = [];

/** @param {{ file: number, first: boolean, base64: string }} args */
ops.parcel = ({ file, first, base64 }) => {
  if (first) parcels = [];
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  (parcels[file] ??= []).push(bytes);
};

/** The file input that an element stands for or has just tried to open. @param {{ node: number }} args */
ops.fileInput = ({ node }) => {
  const input = following?.chooser ?? fieldOf(/** @type {Element} */ (nodeOf(node)));
  return input.type === "file" ? { multiple: input.multiple, accept: input.accept, disabled: input.matches(":disabled") } : null;
};

/** Gives the files to that input, or else drops them on the element. Says whether they were taken.
 * @param {{ node: number, files: { name: string, type: string }[] }} args */
ops.deliver = ({ node, files }) => {
  const dataTransfer = new DataTransfer();
  parcels.splice(0).forEach((parts, at) => dataTransfer.items.add(new File(parts, files[at].name, files[at])));
  const el = following?.chooser ?? fieldOf(/** @type {Element} */ (nodeOf(node)));
  if (following) following.chooser = undefined;
  if (el.type !== "file") {
    const [, , ignored] = ["dragenter", "dragover", "drop"].map((type) => el.dispatchEvent(new DragEvent(type, { dataTransfer, bubbles: true, cancelable: true, composed: true })));
    return !ignored;
  }
  el.files = dataTransfer.files;
  announceChange(el);
  return true;
};
