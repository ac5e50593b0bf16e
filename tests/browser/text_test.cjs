// node text_test.cjs FILE TEXT: the page or picture shows the text. It prints how many milliseconds that took.
const assert = require("node:assert/strict");
const withPage = require("./chromium.cjs");

const [file, text] = process.argv.slice(2);
withPage(file, async (page) => {
  await page.waitForSelector(".flame button, .frame");
  console.log(await page.evaluate(() => performance.now()));
  assert.ok((await page.locator(".flame button, .frame").allTextContents()).join().includes(text));
});
