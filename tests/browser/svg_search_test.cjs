// node svg_search_test.cjs SVG [SEARCH STATUS]...: after each search, the status line holds that text.
const assert = require("node:assert/strict");
const withPage = require("./chromium.cjs");

const [file, ...pairs] = process.argv.slice(2);
withPage(file, async (page) => {
  for (let index = 0; index < pairs.length; index += 2) {
    await page.locator("input").fill(pairs[index]);
    const status = await page.textContent("#status");
    assert.ok(status.includes(pairs[index + 1]), `"${pairs[index]}" gave: ${status}`);
    assert.equal((await page.locator(".holds").count()) > 0, status.includes("Outlined"));
  }
});
