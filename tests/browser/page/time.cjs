const assert = require("node:assert/strict");

const figure = async (page, pattern) => Number((await page.textContent("#totals")).match(pattern)[1]);

function assertNear(actual, expected, margin = 0.00051) {
  assert.ok(Math.abs(actual - expected) <= margin, `${actual} is not ${expected}`);
}

module.exports = {
  async "a page exported with --time says which time it has"(page, { open, report }) {
    await open("waiting");
    assertNear(await figure(page, /^([\d.]+) s waiting in .*exported with --time waiting/), report("--time", "waiting").seconds);
    assert.match(await page.textContent("#view p"), /width is waiting time/);
    await open("wall");
    assertNear(await figure(page, /^([\d.]+) s running and waiting in /), report("--time", "wall").seconds);
  },

  async "the page says that there is waiting time, and shows it"(page, { open, report }) {
    await open("page");
    const waiting = report().waiting_seconds;
    assertNear(await figure(page, /; ([\d.]+) s waiting/), waiting);
    assert.match(await page.textContent("#marks"), /running.*waiting/);
    await page.click("#notices >> text=Show waiting time");
    assertNear(await figure(page, /^([\d.]+) s waiting/), waiting);
  },

  async "a range inside a wait has as much waiting as it is long"(page, { open, report }) {
    // The sleeper is the thread that waits longest and never enters a plugin.
    const busy = new Set(report("--group-by", "thread", "--module", "awkward").rows.map((row) => row.tid));
    const threads = report("--group-by", "thread", "--time", "waiting").rows;
    const sleeper = threads.find((row) => !busy.has(row.tid));
    // A polled wait is recorded in pieces, and a late sampler leaves gaps between them. This finds a range in one piece.
    const length = 0.02;
    const ranges = Array.from({ length: 50 }, (_, index) => 0.2 + index * length).map((from) => ({
      from: from.toFixed(3),
      to: (from + length).toFixed(3),
    }));
    const range = ranges.find(({ from, to }) => {
      const inside = report("--thread", String(sleeper.tid), "--from", from, "--to", to);
      return inside.seconds + inside.unseen_seconds === 0 && Math.abs(inside.waiting_seconds - length) < 1e-6;
    });
    assert.ok(range, "the sleeper has no long wait");

    for (const name of ["waiting", "wall", "page"]) {
      await open(name, range);
      const label = await page.locator("#thread option", { hasText: new RegExp(` ${sleeper.tid} \\(`) }).textContent();
      await page.selectOption("#thread", { label });
      assertNear(await figure(page, /([\d.]+) s (running and )?waiting/), length);
      assert.doesNotMatch(await page.textContent("#view"), /no sample/);
    }
    await page.click("#view >> text=Show waiting time");
    assert.ok((await page.locator(".flame button").count()) > 1);
  },

  async "the timeline has an axis, and draws the range where the axis says"(page, { open }) {
    await open("page");
    const ticks = page.locator(".tick");
    assert.ok((await ticks.count()) >= 4);
    const [start, end] = [await ticks.nth(1).boundingBox(), await ticks.nth(3).boundingBox()];
    const [from, to] = [parseFloat(await ticks.nth(1).textContent()), parseFloat(await ticks.nth(3).textContent())];
    const band = page.locator(".lane .range").first();
    assert.ok(await band.isHidden());

    const lane = await page.locator(".lane .track").first().boundingBox();
    await page.mouse.move(start.x, lane.y + 5);
    await page.mouse.down();
    await page.mouse.move(end.x, lane.y + 5, { steps: 2 });
    await page.mouse.up();
    assertNear(Number(await page.inputValue("#from")), from, from / 20);
    assertNear(Number(await page.inputValue("#to")), to, from / 20);
    await page.reload();
    const drawn = await band.boundingBox();
    assertNear(drawn.x, start.x, 2);
    assertNear(drawn.x + drawn.width, end.x, 2);
  },

  async "processes and threads are listed by falling time"(page, { open, report }) {
    for (const time of ["running", "waiting"]) {
      await open("page", { time });
      for (const kind of ["process", "thread"]) {
        const listed = (await page.locator(`#${kind} option`).allTextContents()).slice(1);
        const { rows } = report("--group-by", kind, "--time", time);
        assert.ok(listed.length > 1);
        rows.forEach((row, index) => assertNear(Number(listed[index].match(/\(([\d.]+) s\)$/)[1]), row.total_seconds));
        assert.ok(listed[0].includes(` ${kind === "process" ? rows[0].pid : rows[0].tid} `));
      }
    }
  },
};
