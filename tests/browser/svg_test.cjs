// node svg_test.cjs SVG: drives the flame graph of a recording of the plugin.
const assert = require("node:assert/strict");
const withPage = require("./chromium.cjs");

withPage(process.argv[2], async (page) => {
  const box = page.locator('[data-name="dsp::three"] rect').first();
  const before = await box.getAttribute("width");
  await box.hover({ position: { x: 2, y: 1 } });
  assert.match(await page.textContent("#status"), /dsp::three\(unsigned int\) in libplugin.so: 0\.\d+ s/);
  await box.click({ position: { x: 2, y: 1 } });
  assert.equal(Math.round(await box.getAttribute("width")), 1180);
  await page.keyboard.press("Escape");
  assert.equal(Math.round(await box.getAttribute("width")), Math.round(before));
  await page.locator("input").click();
  await page.keyboard.type("six");
  assert.match(await page.textContent("#status"), /Found in (5|6)\d\.\d%/);
});
