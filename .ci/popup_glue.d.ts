// What relay/build.rs generates as popup_glue.js.

export default function init(options?: { module_or_path: string }): Promise<unknown>;
