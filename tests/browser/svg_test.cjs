// node svg_test.cjs SVG: drives the flame graph of a recording of the plugin.
const assert = require("node:assert/strict");
const withPage = require("./chromium.cjs");

// The lowest WCAG contrast between a label and its box, as they are blended with the white behind them.
function lowestContrast() {
  const { getComputedStyle, document } = globalThis;
  const luminance = (element) => {
    const style = getComputedStyle(element);
    const opacity = style.fillOpacity * style.opacity * getComputedStyle(element.parentNode).opacity;
    const [red, green, blue] = style.fill.match(/\d+/g).map((level) => ((level / 255) * opacity + 1 - opacity) ** 2.2);
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
  };
  const groups = [...document.querySelectorAll(".frame")];
  return Math.min(...groups.map(({ children: [, box, label] }) => luminance(box) / luminance(label)));
}

withPage(process.argv[2], async (page) => {
  await page.emulateMedia({ colorScheme: "dark" });
  const box = (name) => page.locator(`[data-name="${name}"] rect`).first();
  const width = async (name) => Math.round(await box(name).getAttribute("width"));
  const corner = { position: { x: 2, y: 1 } };
  const unzoomed = await width("dsp::one");
  await box("dsp::three").hover(corner);
  assert.match(await page.textContent("#status"), /dsp::three\(unsigned int\) in libplugin.so: 0\.\d+ s/);
  await box("dsp::one").click(corner);
  assert.equal(await width("dsp::one"), 1180);
  await box("plugin_round").click(corner);
  assert.ok((await width("dsp::one")) < 300);
  await page.keyboard.press("Escape");
  assert.equal(await width("dsp::one"), 1180);

  await page.locator("input").click();
  await page.keyboard.type("six");
  assert.match(await page.textContent("#status"), /Found in (5|6)\d\.\d% of the CPU time/);
  await page.locator("input").fill("unsigned");
  assert.equal(await page.textContent("#status"), "No name matches.");
  await page.locator("input").fill("inlined [inlined]");
  assert.match(await page.textContent("#status"), /Found in/);
  assert.ok((await page.evaluate(lowestContrast)) > 4.5);

  // The first Escape clears the search, and only the next undoes the zoom.
  await page.keyboard.press("Escape");
  assert.equal(await page.locator(".found").count(), 0);
  assert.equal(await width("dsp::one"), 1180);
  await page.keyboard.press("Escape");
  assert.equal(await width("dsp::one"), unzoomed);
});
