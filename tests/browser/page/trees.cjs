const assert = require("node:assert/strict");

const focused = (page) => page.textContent("#view tr:focus .label");
const isOpen = async (row) => (await row.getAttribute("aria-expanded")) === "true";

// The top-down tree of the plugin alone, which starts at plugin_round.
async function openPluginTree(page, open) {
  await open("page", { view: "top-down" });
  await page.selectOption("#module", { label: await page.locator("#module option", { hasText: "awkward" }).textContent() });
}

module.exports = {
  async "recursion is folded in the trees and the flame graph"(page, { open, row }) {
    await openPluginTree(page, open);
    await row("awkward::recurse").click();
    assert.equal(await row("awkward::recurse").count(), 1);
    assert.equal(await row("awkward::recurse").locator(".tag").textContent(), "recursive");
    assert.match(await page.textContent("#details"), /Callers.*awkward::recurse.*Callees.*awkward::recurse/s);
    await page.click("nav >> text=Bottom-up");
    await page.fill("#search", "recurse");
    assert.equal(await page.locator("#view tr.found[aria-level='1']").count(), 1);
    assert.equal(await page.locator("#view tr.found[aria-level='1'] + tr.found").count(), 0);
    await page.click("nav >> text=Flame graph");
    assert.equal(await page.locator(".flame .found").count(), 1);
  },

  async "a click selects a row and leaves it open, and only its triangle closes it"(page, { open, row }) {
    await openPluginTree(page, open);
    const branch = row("awkward::side_branch");
    assert.ok(!(await isOpen(branch)));
    for (let clicks = 0; clicks < 2; clicks++) {
      await branch.click();
      assert.ok(await isOpen(branch));
      assert.equal(await branch.getAttribute("aria-selected"), "true");
    }
    await branch.locator(".twisty").click();
    assert.equal(await row("awkward::beside_the_hot_path").count(), 0);
  },

  async "the keys follow the usual pattern for a tree"(page, { open, row, labels }) {
    await openPluginTree(page, open);
    const branch = row("awkward::side_branch");
    await branch.focus();
    for (const [key, label, opens] of [
      ["ArrowRight", "awkward::side_branch", true],
      ["ArrowRight", "awkward::beside_the_hot_path", true],
      ["ArrowUp", "awkward::side_branch", true],
      ["ArrowDown", "awkward::beside_the_hot_path", true],
      ["ArrowLeft", "awkward::side_branch", true],
      ["ArrowLeft", "awkward::side_branch", false],
      ["ArrowLeft", "plugin_round", false],
      ["End", (await labels()).at(-1), false],
      ["Home", "plugin_round", false],
    ]) {
      await page.keyboard.press(key);
      assert.deepEqual([await focused(page), await isOpen(branch)], [label, opens], key);
    }
    await page.keyboard.press("Enter");
    assert.equal(await page.textContent("#details h2"), "plugin_round");
    assert.equal(await focused(page), "plugin_round");
  },

  async "a table's rows are one Tab stop"(page, { open }) {
    for (const view of ["top-down", "bottom-up", "functions"]) {
      await open("page", { view });
      await page.locator("#view tbody tr").nth(1).click();
      const label = await focused(page);
      await page.keyboard.press("Tab");
      assert.equal(await page.locator("#details :focus").count(), 1, view);
      await page.keyboard.press("Shift+Tab");
      assert.equal(await focused(page), label);
    }
  },

  async "rows stay open through a change of theme, view, filter or search"(page, { open, row, labels }) {
    await openPluginTree(page, open);
    await row("awkward::side_branch").click();
    await row("awkward::descend<35>").locator(".twisty").click();
    const before = await labels();
    await page.selectOption("#theme", "dark");
    assert.deepEqual(await labels(), before);
    await page.click("nav >> text=Health");
    await page.click("nav >> text=Top-down");
    await page.fill("#search", "innermost");
    await page.fill("#search", "");
    await page.fill("#to", "1000");
    await page.keyboard.press("Tab");
    assert.deepEqual(await labels(), before);
  },
};
