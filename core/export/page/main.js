// Keeps the state in the URL, and redraws what a change of it touches.
"use strict";

/** @type {Record<string, [string, (context: Context) => Node[]]>} */
const views = {
  "": ["Flame graph", flameView],
  "top-down": ["Top-down", topDownView],
  "bottom-up": ["Bottom-up", bottomUpView],
  functions: ["Functions", functionsView],
  health: ["Health", healthView],
};
const filters = /** @type {const} */ (["module", "process", "thread", "time", "from", "to"]);
const controls = /** @type {const} */ ([...filters, "search", "theme"]);

/** @returns {State} */
function stateInUrl() {
  const given = new URLSearchParams(location.hash.slice(1));
  const keys = [...controls, "view", "zoom", "select", "sort"];
  return /** @type {State} */ (Object.fromEntries(keys.map((key) => [key, given.get(key) ?? ""])));
}

/** @param {Recording} recording */
function fillControls(recording) {
  /** @type {(id: string, all: string, names: (?string)[]) => void} */
  const fill = (id, all, names) => {
    const options = names.flatMap((name, index) => (name === null ? [] : [new Option(name, String(index))]));
    byId(id).append(new Option(all, ""), ...options.sort((left, right) => left.text.localeCompare(right.text)));
  };
  const modules = recording.modules.map((module) => (module.chosen && !module.excluded ? module.name : null));
  fill("module", recording.hasModuleFilter ? "as exported" : "all", modules);
  fill("process", "all", recording.processes);
  fill("thread", "all", recording.threads.map((thread) => thread.name));
  byId("time-label").hidden = !recording.hasWaiting;
  document.title = byId("title").textContent = byId("title").title = recording.title;
}

/**
 * @param {Context} context
 * @param {Set<string>} changed
 */
function redraw(context, changed) {
  const { recording, state } = context;
  document.documentElement.dataset.theme = state.theme;
  for (const key of controls) {
    const control = /** @type {HTMLInputElement} */ (byId(key));
    if (control.value !== state[key]) control.value = state[key];
  }
  if (filters.some((key) => changed.has(key))) context.query = new Query(recording, state);
  if (filters.some((key) => changed.has(key)) || changed.has("all")) {
    const { root, samples, waiting } = context.query;
    const share = `, ${((100 * root.total) / 1e9 / recording.wholeSeconds).toFixed(1)}% of the recording`;
    const exported = recording.filter && `; exported with ${recording.filter}`;
    byId("totals").textContent = `${seconds(root.total)} s ${waiting ? "waiting" : `in ${samples} samples${share}`}${exported}`;
  }
  if ([...filters, "all"].some((key) => changed.has(key)) || (changed.has("select") && recording.slowCalls.length > 0)) {
    byId("timeline").replaceChildren(...timelineView(context));
    byId("marks").replaceChildren(...marksLegend(context));
  }
  const current = Object.hasOwn(views, state.view) ? state.view : "";
  Object.keys(views).forEach((name, index) => (byId("tabs").children[index].ariaCurrent = String(name === current)));

  const hasSelection = +state.select > 0 && +state.select < recording.functions.length;
  byId("details").hidden = !hasSelection;
  byId("details").replaceChildren(...(hasSelection ? detailsView(context, +state.select) : []));
  // A tree that was redrawn would forget what is open.
  if (changed.size === 1 && changed.has("select") && current !== "") {
    for (const row of byId("view").querySelectorAll("tr[tabindex]")) row.ariaSelected = String(row.matches(":focus"));
    return;
  }
  const hadFocus = byId("view").contains(document.activeElement);
  const isEmpty = context.query.root.total === 0 && current !== "health";
  byId("view").replaceChildren(...(isEmpty ? [element("p", {}, "These filters leave no sample.")] : views[current][1](context)));
  if (hadFocus) /** @type {?HTMLElement} */ (byId("view").querySelector("[aria-sort] button, [tabindex='0']"))?.focus();
}

async function main() {
  const recording = await readRecording(byId("data").textContent ?? "");
  const state = stateInUrl();
  /** @param {Partial<State>} changes */
  const change = (changes) => {
    const entries = /** @type {[keyof State, string][]} */ (Object.entries(changes));
    const changed = new Set(entries.filter(([key, value]) => state[key] !== value).map(([key]) => key));
    if (changed.size === 0) return;
    Object.assign(state, changes);
    history.replaceState(null, "", `#${new URLSearchParams(Object.entries(state).filter(([, value]) => value !== ""))}`);
    redraw(context, changed);
  };
  /** @type {Context} */
  const context = { recording, state, query: new Query(recording, state), change };

  fillControls(recording);
  for (const key of controls) {
    const control = /** @type {HTMLInputElement} */ (byId(key));
    control.addEventListener(key === "search" ? "input" : "change", () => change({ [key]: control.value }));
  }
  for (const [view, [title]] of Object.entries(views)) {
    byId("tabs").append(element("button", { onclick: () => change({ view }) }, title));
  }
  const cleared = Object.fromEntries([...filters, "search", "zoom", "select"].map((key) => [key, ""]));
  byId("reset").onclick = () => change(cleared);
  byId("filters").onsubmit = (event) => event.preventDefault();
  addEventListener("hashchange", () => change(stateInUrl()));
  addEventListener("resize", () => state.view === "" && redraw(context, new Set()));
  addEventListener("keydown", (event) => {
    if (event.key === "Escape") change({ zoom: "", select: "" });
    if (event.key !== "/" || event.target instanceof HTMLInputElement) return;
    event.preventDefault();
    byId("search").focus();
  });
  redraw(context, new Set(["all"]));
}

main().catch((error) => (byId("totals").textContent = `This page could not be shown: ${error}`));
