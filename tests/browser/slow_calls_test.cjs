// node slow_calls_test.cjs PAGE: drives the page of a recording in which rarely_slow was timed for 1000 calls.
const assert = require("node:assert/strict");
const withPage = require("./chromium.cjs");

withPage(process.argv[2], async (page) => {
  await page.waitForSelector(".lane canvas");
  assert.match(await page.textContent("#marks"), /of the slowest calls of rarely_slow/);
  const marks = await page.$eval(".lane canvas", (canvas) => {
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, 1);
    return data.filter((red, at) => at % 4 === 0 && red === 0xd0 && data[at + 1] === 0x24).length;
  });
  assert.ok(marks >= 5, `${marks} pixels are marked`);

  await page.click("nav >> text=Functions");
  const row = page.locator("#view tbody tr", { hasText: "rarely_slow" });
  assert.match(await row.textContent(), /1000\+/);
  await row.click();
  const bars = await page.$$eval(".histogram tr", (rows) => rows.map((bar) => Number(bar.cells[1].textContent)));
  assert.equal(bars.reduce((sum, calls) => sum + calls), 1000);

  await page.locator("table.slow tr").first().click();
  assert.match(await page.textContent("#totals"), /in 20 samples/);
  assert.match(await page.textContent("#view"), /slow_path/);
});
