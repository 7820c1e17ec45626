// CommonJS, because only `require` finds the linters' packages in the cache, through NODE_PATH.

const { configs } = require("@eslint/js");
const { browser, node, worker } = require("globals");

module.exports = [
  configs.recommended,
  { rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error", "no-eval": "error" } },
  {
    files: ["**/site/*.js"],
    languageOptions: { globals: { ...browser, ...worker } },
    rules: {
      // Error messages quote what a visitor typed.
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
          property,
          message: "Add text as text.",
        })),
      ],
    },
  },
  { files: ["**/profile/site/*.js"], languageOptions: { sourceType: "script" } },
  { files: ["**/*.{cjs,mjs}"], languageOptions: { globals: node } },
  { files: ["**/check/*.cjs"], languageOptions: { globals: browser } },
];
