root: true
extends: eslint:recommended
env: {browser: true, es6: true}
parserOptions: {ecmaVersion: 2020, sourceType: module}
rules:
  eqeqeq: error
  max-len: [error, {code: 120}]
  max-lines-per-function: [error, {max: 50}]
  no-eval: error
  no-shadow: error
  no-var: error
  prefer-const: error
  quotes: [error, double, {avoidEscape: true}]
  semi: error
  # A record's text must never be parsed as markup.
  no-restricted-properties:
    - error
    - {property: innerHTML}
    - {property: outerHTML}
    - {property: insertAdjacentHTML}
    - {property: createContextualFragment}
    - {object: document, property: write}
