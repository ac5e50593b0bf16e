// node diff_test.cjs FILE: drives the SVG or the page of the runs that write_runs() makes in diff_test.cpp.
const assert = require("node:assert/strict");
const withPage = require("./chromium.cjs");

const file = process.argv[2];
withPage(file, async (page) => {
  const box = (name) => page.locator(`[data-name="${name}"] rect`);
  const width = async (name) => Math.round(await box(name).getAttribute("width"));
  const redness = async (name) => {
    const [red, , blue] = (await box(name).getAttribute("fill")).match(/\w\w/g).map((hex) => parseInt(hex, 16));
    return red - blue;
  };
  assert.ok((await redness("mix")) > 100);
  assert.ok((await redness("old")) < -100);
  assert.ok(Math.abs(await redness("steady")) < 10);
  assert.equal(await width("mix"), Math.round((1180 * 1.2) / 2.5));
  assert.equal(await width("old"), Math.round((1180 * 0.1) / 2.5));

  await box("mix").click({ position: { x: 200, y: 2 } });
  assert.match(await page.textContent("#status"), /0\.400 s before, 0\.800 s after: .*\+100\.0%.*significantly slower/);
  assert.equal(await width("mix"), 1180);
  await page.keyboard.press("Escape");
  assert.equal(await width("old"), Math.round((1180 * 0.1) / 2.5));
  await page.locator("input").fill("mix");
  assert.equal(await page.textContent("#status"), "Found in 0.400 s of CPU time before, and 0.800 s after.");

  const text = await page.locator(".title, .caption, h1, p").allTextContents();
  assert.match(text.join(" "), /1\.100 s before, 1\.400 s after.*Warning: 'new1\.data' is given twice/);
  if (!file.endsWith(".html")) return;
  assert.equal(await page.locator("#functions tr.more td:last-child").textContent(), "mix");
  assert.equal(await page.locator("#functions tr.less td:last-child").textContent(), "old [gone]");
  assert.equal(await page.locator("#runs tr").count(), 7);
});
