// The packages are outside the checkout, where NODE_PATH leads.
const js = require("@eslint/js");
const css = require("@eslint/css").default;

module.exports = [
  {
    files: ["**/*.js", "**/*.cjs"],
    ...js.configs.recommended,
    languageOptions: { sourceType: "script" },
    // The page's scripts share one scope, which only tsc sees whole.
    rules: { ...js.configs.recommended.rules, "no-undef": "off", "no-unused-vars": ["error", { vars: "local" }], eqeqeq: "error" },
  },
  { files: ["**/*.css"], plugins: { css }, language: "css/css", rules: { ...css.configs.recommended.rules, "css/use-baseline": ["error", { available: "newly" }] } },
];
