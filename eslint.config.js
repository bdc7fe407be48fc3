import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["target/", "**/dist/"] },
  js.configs.recommended,
  { rules: { eqeqeq: ["error", "smart"], "no-eval": "error", "no-implied-eval": "error", "no-new-func": "error", "prefer-const": "error" } },
  {
    // Classic scripts share one global scope. tsc sees them together, so it checks their names.
    files: ["manifest/worker.js", "manifest/probe/*.js"],
    languageOptions: { sourceType: "script" },
    rules: { "no-unused-vars": ["error", { vars: "local" }] },
  },
  { files: ["manifest/**"], rules: { "no-undef": "off" } },
  {
    files: ["e2e/**/*.{js,mjs,jsx}", "docs/examples/*.mjs"],
    languageOptions: { globals: { ...globals.browser, ...globals.node, ...globals.webextensions }, parserOptions: { ecmaFeatures: { jsx: true } } },
  },
];
