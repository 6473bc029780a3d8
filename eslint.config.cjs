// CommonJS, so that NODE_PATH can lead to the packages that scripts/test keeps under target/tools.
const js = require("@eslint/js");

module.exports = [
  { ignores: ["target/"] },
  js.configs.recommended,
  // tsc reports undefined names, and knows the globals of browsers and of Node.js.
  { rules: { "no-undef": "off", eqeqeq: ["error", "smart"], "no-var": "error", "prefer-const": "error" } },
];
