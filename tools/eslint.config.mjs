// For the flame graph's script.
const browser = [
  "Blob", "DecompressionStream", "Option", "ResizeObserver", "Response", "URLSearchParams", "addEventListener", "atob",
  "devicePixelRatio", "document", "getComputedStyle", "getSelection", "history", "innerHeight", "innerWidth", "location", "matchMedia",
  "URL", "Worker", "setTimeout",
];
const rules = [
  "eqeqeq", "no-eval", "no-shadow", "no-undef", "no-unreachable", "no-unused-vars", "no-var", "prefer-const", "no-duplicate-imports",
];

export default [{
  languageOptions: { globals: Object.fromEntries(browser.map((name) => [name, "readonly"])) },
  rules: {
    ...Object.fromEntries(rules.map((rule) => [rule, "error"])),
    "no-restricted-properties": ["error", ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({ property }))],
  },
}];
