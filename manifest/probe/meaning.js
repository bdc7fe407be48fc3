// What an element stands for. Pages reuse one node for another row or another button, and a ref
// must not follow it there. This runs in the page so that a click can check it at the last instant.

/** @typedef {{ stamp: number, self: string, words: string, row: string[] }} Meaning */
/** @typedef {{ children: Map<Element, Node[]>, parts: Map<Element, string[]>, rows: Map<Element, Element | null>, editor?: Element }} Memo What one pass has worked out. */

/** The last few meanings of each element, so that "Save" is itself again after "Saving…". @type {WeakMap<Element, Meaning[]>} */
const meanings = new WeakMap();
let lastStamp = 0;

/** Elements whose text is a value or content, and not what they are called. */
const HOLDS_CONTENT = "select,textarea,table,dialog,[contenteditable],[role=textbox],[aria-haspopup],[aria-valuenow],[role=combobox],[role$=dialog]";

/** @returns {Memo} */
function newMemo() {
  return { children: new Map(), parts: new Map(), rows: new Map() };
}

/** @param {Element} el @param {Memo} memo */
function childrenOf(el, memo) {
  let children = memo.children.get(el);
  if (!children) memo.children.set(el, (children = flatChildren(el)));
  return children;
}

/** The first pieces of text in an element. @param {Element} el @param {Memo} memo @returns {string[]} */
function partsOf(el, memo) {
  let parts = memo.parts.get(el);
  if (parts) return parts;
  parts = [""];
  /** @type {(Node | null)[]} */
  const stack = [el];
  for (let steps = 0; stack.length && steps < 200 && parts.length < 16; steps++) {
    const node = stack.pop();
    if (node instanceof Text) parts[parts.length - 1] += node.data.slice(0, 200);
    else if (!(node instanceof Comment) && parts[parts.length - 1].trim()) parts.push("");
    if (node instanceof Element && node !== memo.editor && !/^(style|script|select|textarea|title)$/.test(node.localName)) {
      const children = childrenOf(node, memo);
      stack.push(null);
      for (let at = Math.min(children.length, 64); at--; ) stack.push(children[at]);
    }
  }
  parts = parts.map((part) => part.trim()).filter(Boolean);
  memo.parts.set(el, parts);
  return parts;
}

/** Whether an element is one of several of its kind. @param {Element} el */
function isRepeated(el) {
  if (/^t[dh]$/.test(el.localName)) return false;
  return (
    el.matches("tr,li,article,dialog,[role=row],[role=listitem],[role=option],[role$=dialog]") ||
    [el.previousElementSibling, el.nextElementSibling].some(
      (other) =>
        other?.localName === el.localName &&
        other.firstElementChild?.localName === el.firstElementChild?.localName &&
        (other.classList[0] ? el.classList.contains(other.classList[0]) : other.childElementCount === el.childElementCount),
    )
  );
}

/** The nearest repeated ancestor. @param {Element} el @param {Memo} memo @returns {Element | null} */
function rowOf(el, memo) {
  const passed = [];
  let row = flatParent(el);
  for (; row && !memo.rows.has(row) && !isRepeated(row); row = flatParent(row)) passed.push(row);
  if (row && memo.rows.has(row)) row = memo.rows.get(row) ?? null;
  else if (row) passed.push(row);
  for (const each of passed) memo.rows.set(each, row);
  return row;
}

/**
 * A row is still the same if a count or a status in it changed, provided that its leading words
 * did not and no row beside it has them too.
 * @param {string[]} before @param {string[]} now @param {Element | null} row @param {Memo} memo
 */
function isSameRow(before, now, row, memo) {
  if (before.join("\n") === now.join("\n")) return true;
  const lead = before.findIndex((part) => /\p{L}/u.test(part));
  if (!row || lead < 0 || before.slice(0, lead + 1).some((part, at) => part !== now[at])) return false;
  // A dialog or a long section may be a form, where much changes as it is filled in.
  const isForm = row.matches("dialog,[role$=dialog]") || (before.length > 10 && !row.matches("tr,[role=row]"));
  if (!isForm && before.filter((part) => !now.includes(part)).length > 2) return false;
  for (const side of /** @type {const} */ (["previousElementSibling", "nextElementSibling"])) {
    for (let other = row[side], left = 20; other && left--; other = other[side]) {
      if (partsOf(other, memo).includes(before[lead])) return false;
    }
  }
  return true;
}

/** A number that is the same whenever the element means the same. @param {Element} el @returns {number} */
function stampOf(el, memo = newMemo()) {
  const self = ["role", "href", "name", "aria-label", "title", "alt"].map((name) => el.getAttribute(name)?.slice(0, 300)).join();
  // What is written in an editor is its value, and no part of its row.
  const holdsContent = el.matches(HOLDS_CONTENT);
  if (holdsContent && el.matches("textarea,[role=textbox],[contenteditable]:read-write")) {
    memo = { ...memo, parts: new Map(), editor: el.closest(CODE_EDITORS) ?? el };
  }
  const own = memo.editor ? [] : partsOf(el, memo);
  let row = rowOf(el, memo);
  while (row && partsOf(row, memo).length <= own.length && own.length < 15) row = rowOf(row, memo);
  let words = own.join(" ");
  if (holdsContent && !el.matches("[role=row],[role$=item]")) words = "";
  else if (el.firstElementChild && el.scrollHeight > el.clientHeight + 50 && el.clientHeight) words = "";
  else if (own.length > 1 && isRepeated(el)) [words, row] = ["", el];
  else if (own.length > 3 || el.matches("[role$=listbox],[role^=menu]:not([role*=item])")) words = "";
  // A lone button that counts, as in "Cart (2)", is the same button.
  else if (!row && !isRepeated(el)) words = words.replace(/\d+/g, "");
  const parts = row ? partsOf(row, memo) : [];
  const known = meanings.get(el) ?? [];
  let meaning = known.find((each) => each.self === self && each.words === words && isSameRow(each.row, parts, row, memo));
  if (!meaning) {
    meaning = { stamp: ++lastStamp, self, words, row: parts };
    meanings.set(el, [meaning, ...known.slice(0, 3)]);
  }
  return meaning.stamp;
}

/** The element behind a ref, if it still means what it did. @param {number} node @param {number} stamp @returns {Element} */
function meant(node, stamp) {
  const el = /** @type {Element} */ (nodeOf(node));
  if (stampOf(el) !== stamp) fail("stale_ref", "the element now stands for something else");
  return el;
}
