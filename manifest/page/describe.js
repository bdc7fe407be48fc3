/**
 * Runs in the page's own world on the value of an `eval`, and gives it as JSON of bounded length.
 * @this {unknown}
 * @param {number} limit
 * @returns {Promise<string>}
 */
// eslint-disable-next-line no-unused-vars
async function describe(limit) {
  let room = limit;
  /**
   * @param {any} value
   * @param {unknown[]} holders
   * @returns {unknown}
   */
  const plain = (value, holders) => {
    if (value instanceof Node) value = value instanceof Element ? value.outerHTML : value.textContent;
    if (value instanceof Error || ["bigint", "function", "symbol"].includes(typeof value)) value = String(value);
    if (typeof value?.toJSON === "function") value = value.toJSON();
    if (typeof value === "string") value = value.slice(0, limit);
    room -= typeof value === "string" ? value.length + 2 : 1;
    if (typeof value !== "object" || value === null) return value;
    if (holders.includes(value)) return "[circular]";
    if (holders.length > 40) return "[too deep]";
    const isList = Symbol.iterator in value;
    const members = [];
    for (const member of isList ? value : Object.keys(value)) {
      if (room < 0) break;
      const inner = plain(isList ? member : value[member], [...holders, value]);
      members.push(isList ? inner : [member, inner]);
    }
    return isList ? members : Object.fromEntries(/** @type {[string, unknown][]} */ (members));
  };
  return (JSON.stringify(plain(await this, [])) ?? "undefined").slice(0, 2 * limit + 2);
}
