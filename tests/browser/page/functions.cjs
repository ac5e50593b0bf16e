const assert = require("node:assert/strict");

// The numbers that a column's cells start with. Empty cells are left out.
async function column(page, title) {
  const index = (await page.locator("#view th").allTextContents()).indexOf(title);
  assert.ok(index >= 0, `there is no column ${title}`);
  const texts = await page.$$eval("#view tbody tr", (rows, at) => rows.map((row) => row.cells[at]?.firstChild?.textContent), index);
  return texts.filter(Boolean).map(Number);
}

const sortBy = (page, title) => page.locator("#view th").getByText(title, { exact: true }).click();
const falling = (numbers) => [...numbers].sort((left, right) => right - left);

module.exports = {
  async "every called function has a row, sampled or not"(page, { open, report, row }) {
    const called = report("--view", "calls").rows.filter((entry) => entry.calls > 0);
    assert.ok(called.some((entry) => entry.total_seconds === 0));
    await open("page", { view: "functions" });
    await sortBy(page, "Calls");
    assert.deepEqual((await column(page, "Calls")).filter(Boolean), falling(called.map((entry) => entry.calls)));
    await row("awkward::quick<2>").click();
    assert.match(await page.textContent("#details h2"), /quick<2>/);
  },

  async "the page says why a filter hides the calls"(page, { open, headings }) {
    for (const [name, state] of [["page", { from: "0.01" }], ["page", { thread: "0" }], ["page", { process: "0" }], ["late", {}]]) {
      await open(name, { view: "functions", ...state });
      assert.ok(!(await headings()).includes("Calls"));
      assert.match(await page.textContent("#view"), /not counted by time, thread or process/);
    }
  },

  async "a page exported with --exclude-module has the External column"(page, { open, report, headings }) {
    for (const view of ["top-down", "bottom-up", "functions"]) {
      await open("excluded", { view });
      assert.ok((await headings()).includes("External"), view);
    }
    const most = Math.max(...report("--exclude-module", "stripped").rows.map((entry) => entry.external_seconds));
    assert.ok(most > 0);
    assert.ok(Math.abs(Math.max(...(await column(page, "External"))) - most) < 0.00051);
  },

  async "columns sort both ways"(page, { open, labels }) {
    for (const [view, title] of [["functions", "Total"], ["functions", "Calls"], ["bottom-up", "Self"]]) {
      await open("page", { view });
      await sortBy(page, title);
      const first = await column(page, title);
      assert.deepEqual(first, falling(first));
      assert.equal(await page.textContent("th[aria-sort=descending]"), title);
      await page.keyboard.press("Enter");
      assert.deepEqual(await column(page, title), first.reverse());
      assert.equal(await page.textContent("th[aria-sort=ascending]"), title);
    }
    await open("page", { view: "functions", search: "awkward::" });
    await sortBy(page, "Function");
    assert.equal((await labels())[0], "awkward::beside_the_hot_path");
    await sortBy(page, "Function");
    assert.equal((await labels())[0], "awkward::side_branch");
  },

  async "the page says why a function has no name"(page, { open }) {
    await open("page", { view: "functions", search: "stripped." });
    assert.match(await page.textContent("#notices"), /stripped\.\w+ has names only for its exports/);
    await page.locator("#view tbody tr").first().click();
    assert.match(await page.textContent("#details"), /No name: its module has names only for its exports/);
  },
};
