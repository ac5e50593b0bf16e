const assert = require("node:assert/strict");

// Whether all of an element's text is in the window, with nothing cut off or covering it.
function isWhollyInView(node) {
  const text = document.createRange();
  text.selectNodeContents(node);
  return [...text.getClientRects()].every(({ left, right, top, bottom }) =>
    [left + 1, right - 1].every((x) => node.contains(document.elementFromPoint(x, (top + bottom) / 2))),
  );
}

const deepest = "awkward::innermost_of_a_deep_stack";

module.exports = {
  async "deep rows and long source lines stay whole beside the details"(page, { open, row }) {
    await open("page", { view: "top-down", search: deepest });
    await row(deepest).first().click();
    assert.ok((await row(deepest).first().getAttribute("aria-level")) > 40);
    const label = row(deepest).first().locator(".label");
    assert.ok(await label.evaluate(isWhollyInView));
    assert.ok((await label.boundingBox()).width > 120);
    const line = page.locator(".source td", { hasText: "and here is its end" });
    await line.scrollIntoViewIfNeeded();
    assert.ok(await line.evaluate(isWhollyInView));
  },

  async "in a narrow window the details open in view, and do not cover the row"(page, { open, row, frame }) {
    for (const width of [800, 500]) {
      await page.setViewportSize({ width, height: 600 });
      await open("page", { view: "top-down", search: deepest });
      await row(deepest).first().locator(".label").click();
      assert.ok(await page.locator("#details h2").evaluate(isWhollyInView), `the details at ${width}`);
      assert.ok(await row(deepest).first().locator(".label").evaluate(isWhollyInView), `the row at ${width}`);
      assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
      await open("page");
      await frame(deepest).click();
      assert.ok(await page.locator("#details h2").evaluate(isWhollyInView), `the flame graph's details at ${width}`);
    }
  },
};
