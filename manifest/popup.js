// Loads the popup's Wasm.

import init from "./popup_glue.js";

init({ module_or_path: "popup_bg.wasm" });
