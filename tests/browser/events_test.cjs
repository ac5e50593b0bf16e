// node events_test.cjs PAGE COUNT: drives the page of page faults, of which faults::many took that many.
const assert = require("node:assert/strict");
const withPage = require("./chromium.cjs");

const [file, count] = process.argv.slice(2);
const shown = Number(count).toLocaleString("en-US");

withPage(file, async (page) => {
  assert.match(await page.textContent("#totals"), /^[\d,]+ page-faults in \d+ samples, [\d.]+% of the recording; the counter has [\d,]+/);
  await page.locator(".flame button", { hasText: "faults::many" }).first().click();
  assert.match(await page.textContent("#details"), new RegExp(`self ${shown} page-faults.*the fault of many`, "s"));
  for (const view of ["Functions", "Top-down", "Bottom-up"]) {
    await page.click(`nav >> text=${view}`);
    assert.ok((await page.textContent("#view")).includes(shown), view);
  }
});
