const assert = require("node:assert/strict");

// The least of the frames' contrast ratios between text and background, as WCAG defines them. Opacity fades both.
function leastContrast(frames) {
  const pen = document.createElement("canvas").getContext("2d", { willReadFrequently: true });
  const luminance = (colour, opacity) => {
    for (const [fillStyle, globalAlpha] of [[getComputedStyle(document.body).backgroundColor, 1], [colour, opacity]]) {
      Object.assign(pen, { fillStyle, globalAlpha }).fillRect(0, 0, 1, 1);
    }
    const [red, green, blue] = [...pen.getImageData(0, 0, 1, 1).data].map((byte) => ((byte / 255 + 0.055) / 1.055) ** 2.4);
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
  };
  const ratios = frames.map((frame) => {
    const { color, backgroundColor, opacity } = getComputedStyle(frame);
    const ratio = luminance(color, opacity) / luminance(backgroundColor, opacity);
    return Math.max(ratio, 1 / ratio);
  });
  return Math.min(...ratios);
}

module.exports = {
  async "search opens closed branches"(page, { open, row }) {
    for (const [view, label] of [["top-down", "awkward::beside_the_hot_path"], ["bottom-up", "awkward::descend<20>"]]) {
      await open("page", { view });
      const before = await row(label).count();
      await page.fill("#search", label);
      assert.ok((await row(label).count()) > before, view);
      await page.keyboard.press("Enter");
      assert.equal(await page.textContent("#view tr:focus .label"), label);
    }
  },

  async "search finds every name as it is displayed"(page, { open, labels }) {
    await open("page", { view: "functions" });
    const shown = await labels();
    assert.ok(shown.some((label) => label.endsWith(" [inlined]")));
    const missed = await page.$eval("#search", (search, all) =>
      all.filter((label) => {
        search.value = label;
        search.dispatchEvent(new Event("input"));
        return ![...document.querySelectorAll("#view .label")].some((found) => found.textContent === label);
      }), shown.filter((label) => /[<[]/.test(label)).slice(0, 60));
    assert.deepEqual(missed, []);
  },

  async "search does not match parameter types that are not shown"(page, { open, labels }) {
    await open("page", { view: "functions", search: "awkward::Parameter" });
    assert.deepEqual(await labels(), []);
    await page.fill("#search", "awkward::innermost_of_a_deep_stack(awkward::Parameter)");
    assert.deepEqual(await labels(), ["awkward::innermost_of_a_deep_stack"]);
  },

  async "every label can be read during a search and a zoom, in both themes"(page, { open, frame }) {
    for (const theme of ["light", "dark"]) {
      await open("page", { theme });
      await frame("plugin_round").click();
      for (const search of ["", "side_branch", "main"]) {
        await page.fill("#search", search);
        const contrast = await page.$$eval(".flame button", leastContrast);
        assert.ok(contrast >= 4.5, `${contrast} in the ${theme} theme, searching for "${search}"`);
      }
    }
  },
};
