// Input for when the debugger is not to be had. Such events have no default action, so the usual ones are done here.

/** @param {Element} el @param {Event} event */
function emit(el, event) {
  if (guard) guard.synthetic = true;
  return el.dispatchEvent(event);
}

/** @param {any} stroke @param {EventInit} init */
function emitMouse({ type, x, y, button, buttons, clickCount }, init) {
  const el = deepAt(x, y) ?? document.documentElement;
  const all = { ...init, clientX: x, clientY: y, buttons, button: Math.max(0, ["left", "middle", "right"].indexOf(button)), detail: clickCount, pointerType: "mouse", isPrimary: true };
  const ending = button === "left" ? ["click", ...(clickCount === 2 ? ["dblclick"] : [])] : [button === "right" ? "contextmenu" : "auxclick"];
  const names = type === "mouseMoved" ? ["pointerover", "mouseover", "mouseenter", "pointermove", "mousemove"] : type === "mousePressed" ? ["pointerdown", "mousedown"] : ["pointerup", "mouseup", ...ending];
  for (const name of names) {
    const focuses = emit(el, new PointerEvent(name, all)) && name === "mousedown";
    if (focuses) /** @type {HTMLElement | null} */ (el.closest(`${CONTROLS}, ${FIELDS}, [tabindex]`))?.focus({ preventScroll: true });
  }
}

/** @param {any} stroke @param {EventInit} init */
function emitKey({ type, key, code, text, commands, windowsVirtualKeyCode: keyCode }, init) {
  const el = /** @type {HTMLInputElement} */ (deepActive() ?? document.documentElement);
  const send = (/** @type {string} */ name) => emit(el, new KeyboardEvent(name, { ...init, key, code, keyCode, charCode: name === "keypress" ? text.charCodeAt(0) : 0 }));
  if (type === "keyUp") send("keyup");
  else if (!type) void (emit(el, new InputEvent("beforeinput", { ...init, inputType: "insertText", data: text })) && document.execCommand("insertText", false, text));
  else if (!send("keydown") || (text && !send("keypress"))) return;
  else if ((key === "Enter" && el.matches("a, button, summary")) || (key === " " && el.matches("button, summary, [type=checkbox], [type=radio]"))) el.click();
  else if (key === "Enter" && el.matches("input")) el.form?.requestSubmit(el.form.querySelector("button:not([type]), [type=submit]"));
  else if (text) document.execCommand("insertText", false, text.replace("\r", "\n"));
  else if (commands[0] || key === "Backspace" || key === "Delete") document.execCommand(commands[0] ?? (key === "Delete" ? "forwardDelete" : "delete"));
}

/** Takes the debugger's own parameters. With `resume`, it leaves out those that the debugger did deliver.
 * @param {{ strokes: any[], shift: Point, resume: boolean }} args */
ops.synthetic = async ({ strokes, shift, resume }) => {
  let delivered = resume ? (guard?.strokes ?? 0) : 0;
  for (const stroke of strokes) {
    if (delivered > 0) {
      if (stroke.type !== "mouseMoved") delivered--;
      continue;
    }
    const [altKey, ctrlKey, metaKey, shiftKey] = [1, 2, 4, 8].map((bit) => Boolean(stroke.modifiers & bit));
    const init = { bubbles: true, cancelable: true, composed: true, view: window, altKey, ctrlKey, metaKey, shiftKey };
    if ("x" in stroke) emitMouse({ ...stroke, x: stroke.x + shift.x, y: stroke.y + shift.y }, init);
    else emitKey(stroke, init);
    // Frameworks render between one event and the next.
    await scheduler.postTask(() => {});
  }
};
