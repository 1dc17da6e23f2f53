import js from "@eslint/js";

// The type check finds undefined names.
export default [js.configs.recommended, { rules: { "no-undef": "off", eqeqeq: "error", "no-implied-eval": "error" } }];
