const assert = require("node:assert/strict");

const zoomedFrame = (page) => page.textContent(".flame [tabindex='0']");

module.exports = {
  async "Back returns to each earlier view, and Forward to the later"(page, { open, frame }) {
    await open("page");
    await frame("awkward::side_branch").click();
    await page.click("nav >> text=Functions");
    await page.locator("#search").pressSequentially("recurse");
    await page.selectOption("#theme", "dark");

    await page.goBack();
    assert.equal(await page.inputValue("#search"), "");
    assert.equal(await page.textContent("nav [aria-current=true]"), "Functions");
    await page.goBack();
    assert.equal(await zoomedFrame(page), "awkward::side_branch");
    await page.goBack();
    assert.equal(await zoomedFrame(page), "all");
    assert.ok(await page.isHidden("#details"));
    assert.equal(await page.inputValue("#theme"), "dark");
    await page.goForward();
    assert.equal(await zoomedFrame(page), "awkward::side_branch");
  },

  async "Escape undoes one zoom at a time, also after a reload"(page, { open, frame }) {
    await open("page");
    const zooms = ["plugin_round", "awkward::descend<38>", "awkward::descend<30>"];
    for (const label of zooms) await frame(label).click();
    await page.reload();
    for (const label of zooms.reverse()) {
      assert.equal(await zoomedFrame(page), label);
      await page.keyboard.press("Escape");
    }
    assert.equal(await zoomedFrame(page), "all");
  },

  async "Escape in the search box clears the search and keeps the zoom"(page, { open, frame }) {
    await open("page");
    await frame("awkward::side_branch").click();
    await page.fill("#search", "beside");
    await page.keyboard.press("Escape");
    assert.equal(await page.inputValue("#search"), "");
    assert.equal(await zoomedFrame(page), "awkward::side_branch");
  },
};
