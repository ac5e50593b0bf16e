// node awkward_page_test.cjs PROF FOLDER: runs the checks of page/, each on a fresh load of a page. The folder has
// prof.data, a recording of tests/workloads/awkward_plugin.cpp, and the pages that tests/e2e/page_test.cpp exports.
const { execFileSync } = require("node:child_process");
const { pathToFileURL } = require("node:url");
const withPage = require("./chromium.cjs");

const [prof, folder] = process.argv.slice(2);
const checks = ["history", "functions", "time", "trees", "search", "layout"].flatMap((name) => Object.entries(require(`./page/${name}.cjs`)));

withPage(`${folder}/page.html`, async (page) => {
  const tools = {
    report: (...options) => JSON.parse(execFileSync(prof, ["report", `${folder}/prof.data`, "--format", "json", ...options], { stdio: "pipe" })),
    async open(name, state = {}) {
      await page.goto("about:blank");
      await page.goto(`${pathToFileURL(`${folder}/${name}.html`)}#${new URLSearchParams(state)}`);
      await page.waitForSelector("#view > *");
    },
    row: (label) => page.locator("#view tbody tr", { has: page.getByText(label, { exact: true }) }),
    frame: (label) => page.locator(".flame").getByText(label, { exact: true }).first(),
    labels: () => page.locator("#view .label").allTextContents(),
    headings: () => page.locator("#view th").allTextContents(),
  };
  for (const [name, check] of checks) {
    await page.setViewportSize({ width: 1280, height: 800 });
    try {
      await check(page, tools);
    } catch (error) {
      console.error(`FAILED: ${name}\n${error.stack}`);
      process.exitCode = 1;
    }
  }
});
