// node query_test.cjs CASES: holds the page's queries against those of the C++. It needs no browser.
// CASES is a JSON list of {page, filters, expected, calls}, which tests/e2e/page_query_test.cpp writes.
const assert = require("node:assert/strict");
const { readFileSync } = require("node:fs");

const scripts = ["data", "folding", "paths", "query", "branches"].map((name) => readFileSync(`${__dirname}/../../core/export/page/${name}.js`));
const names = "{ readRecording, Query, topDownBranches, bottomUpBranches }";
const { readRecording, Query, topDownBranches, bottomUpBranches } = new Function(`${scripts.join("\n")}; return ${names};`)();

const timesOf = (row) => [row.total, row.self, row.external, row.other];

function flatten(branches, prefix = "", rows = {}) {
  for (const branch of branches) {
    const path = `${prefix}/${branch.func}${branch.isCallee ? " external" : ""}`;
    rows[path] = [...timesOf(branch), branch.isRecursive];
    assert.equal(branch.hasChildren, branch.children().length > 0);
    flatten(branch.children(), path, rows);
  }
  return rows;
}

function figuresOf(query) {
  const lines = query.rows.flatMap(({ func }) =>
    [...query.lines(func)]
      .filter(([file]) => !file.startsWith("/usr/include/"))
      .flatMap(([, times]) => [...times].map(([line, total]) => [`${func}:${line}`, total])),
  );
  return {
    totals: [query.samples, query.root.total, query.unseen, query.root.other],
    functions: Object.fromEntries(query.rows.map((row) => [row.func, timesOf(row)])),
    topDown: flatten(topDownBranches(query)),
    bottomUp: flatten(bottomUpBranches(query)),
    lines: Object.fromEntries(lines),
  };
}

// Each call's time, as its caller's details give it and as its callee's do.
function checkCalls(query, expected) {
  const [byCaller, byCallee] = [{}, {}];
  for (const { func } of query.rows) {
    const { callers, callees } = query.relatives(func);
    for (const [callee, time] of callees) byCaller[`${func}>${callee}`] = time;
    for (const [caller, time] of callers.filter(([other]) => other >= 0)) byCallee[`${caller}>${func}`] = time;
  }
  assert.deepEqual(byCaller, expected);
  assert.deepEqual(byCallee, expected);
}

(async () => {
  for (const { page, filters, expected, calls } of JSON.parse(readFileSync(process.argv[2], "utf8"))) {
    const recording = await readRecording(readFileSync(page, "utf8").match(/<script id="data"[^>]*>([^<]*)/)[1]);
    const query = new Query(recording, { module: "", process: "", thread: "", time: "", from: "", to: "", ...filters });
    try {
      assert.deepEqual(figuresOf(query), expected);
      if (calls) checkCalls(query, calls);
    } catch (error) {
      console.error(`${page}, exported with "${recording.filter}" and the time "${recording.time}", under`, filters);
      console.error(error.message);
      process.exit(1);
    }
  }
})();
