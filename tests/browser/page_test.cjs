// node page_test.cjs PROF RECORDING PAGE: drives the page of a recording in which workers run the plugin.
const assert = require("node:assert/strict");
const { execFileSync } = require("node:child_process");
const withPage = require("./chromium.cjs");

const [prof, recording, file] = process.argv.slice(2);

async function checkFigures(page, filters) {
  const report = JSON.parse(execFileSync(prof, ["report", recording, "--format", "json", ...filters]));
  const totals = await page.textContent("#totals");
  assert.equal(Number(totals.match(/in (\d+) samples/)[1]), report.samples, totals);
  const fields = ["self_seconds", ...(filters.includes("--module") ? ["external_seconds"] : []), "total_seconds"];
  const shown = await page.$$eval("#view tbody tr", (rows) =>
    rows.map((row) => [row.querySelector(".name").title.split("\n")[0], ...[...row.cells].map((cell) => Number(cell.firstChild?.textContent ?? 0))]),
  );
  assert.equal(shown.length, Math.min(report.rows.length, 500));
  for (const [name, ...times] of shown) {
    const isSame = (row) => row.function === name && fields.every((field, index) => Math.abs(row[field] - times[index]) < 0.00051);
    assert.ok(report.rows.some(isSame), `${name} ${times} with ${filters}`);
  }
}

withPage(file, async (page) => {
  const box = page.locator(".flame button", { hasText: "::three" }).first();
  const before = (await box.boundingBox()).width;
  await box.click();
  const root = page.locator(".flame button", { hasText: "plugin_round" }).first();
  assert.ok(before < 0.5 * (await page.viewportSize()).width);
  assert.equal((await box.boundingBox()).width, (await root.boundingBox()).width);
  assert.match(await page.textContent("#details"), /Callers.*plugin_round.*the line of three/s);
  await page.keyboard.press("ArrowUp");
  assert.equal(await page.textContent(".flame :focus"), "plugin_round");
  await page.keyboard.press("Escape");
  assert.equal((await box.boundingBox()).width, before);
  await page.keyboard.press("/");
  await page.keyboard.type("::six");
  const all = JSON.parse(execFileSync(prof, ["report", recording, "--format", "json"]));
  const six = all.rows.find((row) => row.function.includes("::six")).total_seconds / (all.seconds + all.unseen_seconds);
  assert.ok(Math.abs((await page.textContent("#view p")).match(/Found in ([\d.]+)%/)[1] - 100 * six) < 0.051);
  await page.click("#reset");

  for (const view of ["Top-down", "Bottom-up"]) {
    await page.click(`nav >> text=${view}`);
    assert.match(await page.textContent("#view"), view === "Top-down" ? /plugin_round.*::six/s : /::six.*plugin_round/s);
  }
  await page.click("nav >> text=Health");
  assert.match(await page.textContent("#view"), /0 samples lost.*plugin.cpp: \d+ lines.*plugin.(so|dll): full/s);

  await page.click("nav >> text=Functions");
  await checkFigures(page, []);
  const plugin = await page.locator("#module option", { hasText: "plugin" }).textContent();
  await page.selectOption("#module", { label: plugin });
  await checkFigures(page, ["--module", plugin]);

  const lane = await page.locator(".lane .track").first().boundingBox();
  await page.mouse.move(lane.x + lane.width * 0.1, lane.y + 5);
  await page.mouse.down();
  await page.mouse.move(lane.x + lane.width * 0.9, lane.y + 5, { steps: 3 });
  await page.mouse.up();
  const range = ["--from", await page.inputValue("#from"), "--to", await page.inputValue("#to")];
  await checkFigures(page, ["--module", plugin, ...range]);

  const worker = await page.locator("#thread option", { hasText: "worker" }).first().textContent();
  await page.selectOption("#thread", { label: worker });
  await page.selectOption("#theme", "dark");
  await page.reload();
  await page.waitForSelector("#view tbody tr");
  await checkFigures(page, ["--module", plugin, "--thread", worker.split(" ")[1], ...range]);
  assert.equal(await page.evaluate(() => getComputedStyle(document.body).backgroundColor), "rgb(20, 23, 27)");
});
