// node speedscope_test.cjs FILE: checks it against speedscope's own schema.
const assert = require("node:assert/strict");
const { readFileSync } = require("node:fs");
const Ajv = require("ajv");

const validate = new Ajv({ strict: false, validateSchema: false }).compile(require("speedscope/dist/release/file-format-schema.json"));
assert.ok(validate(JSON.parse(readFileSync(process.argv[2], "utf8"))), JSON.stringify(validate.errors));
