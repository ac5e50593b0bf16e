// Connects the controls to the state, and redraws what a change of that touches.
"use strict";

/** @type {Record<string, {title: string, draw: (context: Context) => Node[]}>} */
const views = {
  "": { title: "Flame graph", draw: flameView },
  "top-down": { title: "Top-down", draw: topDownView },
  "bottom-up": { title: "Bottom-up", draw: bottomUpView },
  functions: { title: "Functions", draw: functionsView },
  health: { title: "Health", draw: healthView },
};
const controlKeys = /** @type {const} */ ([...filterKeys, "search", "theme"]);

/** @param {State} state */
function viewName(state) {
  return Object.hasOwn(views, state.view) ? state.view : "";
}

/**
 * What to say if the filters leave none of the time that is measured.
 * @param {Context} context
 */
function emptyRemark({ query, change }) {
  const { time, otherTime, root } = query;
  if (root.other === 0) return element("p", {}, "There is no sample to show.");
  const show = linkButton(`Show ${otherTime} time`, () => change({ time: otherTime === "waiting" ? "waiting" : "" }));
  return element("p", {}, `There is no ${time} time here, but there is ${seconds(root.other)} s of ${otherTime} time. `, show);
}

/** @param {Context} context */
function drawView(context) {
  const name = viewName(context.state);
  Object.keys(views).forEach((other, index) => (byId("tabs").children[index].ariaCurrent = String(other === name)));
  const isEmpty = context.query.root.total === 0 && name !== "health";
  // The tables can still have rows, for the other kind of time or for counted calls.
  const contents = isEmpty && name === "" ? [] : views[name].draw(context);
  replaceKeepingFocus(byId("view"), isEmpty ? [emptyRemark(context), ...contents] : contents);
}

/** @param {Context} context */
function drawDetails(context) {
  const func = +context.state.select;
  const hasSelection = isSelectable(context.recording, func);
  const details = byId("details");
  const hadFocus = details.contains(document.activeElement);
  details.hidden = !hasSelection;
  replaceKeepingFocus(details, hasSelection ? detailsView(context, func) : []);
  details.scrollTop = 0;
  const tabStop = byId("view").querySelector("[tabindex='0']");
  if (hadFocus && !hasSelection && tabStop instanceof HTMLElement) tabStop.focus({ preventScroll: true });
  for (const row of byId("view").querySelectorAll("tr")) {
    if (row.dataset.func) row.ariaSelected = String(row.dataset.func === context.state.select);
  }
}

/** @param {Context} context */
function drawTimeline(context) {
  byId("timeline").replaceChildren(...timelineView(context));
  byId("marks").replaceChildren(...timelineLegend(context));
  showRange(context.recording, context.state);
}

/**
 * @param {Context} context whose query and search are up to date
 * @param {Set<keyof State>} changed
 */
function redraw(context, changed) {
  const { recording, state } = context;
  const has = (/** @type {(keyof State)[]} */ ...keys) => keys.some((key) => changed.has(key));
  document.documentElement.dataset.theme = state.theme;
  if (has("time", "process")) fillTaskLists(context);
  for (const key of controlKeys) {
    const control = /** @type {HTMLInputElement} */ (byId(key));
    if (control.value !== state[key]) control.value = state[key];
  }
  if (has(...filterKeys)) {
    byId("totals").textContent = totalsText(context.query);
    byId("notices").replaceChildren(...notices(context));
  }
  if (has(...filterKeys) || (has("select") && recording.slowCalls.length > 0)) drawTimeline(context);
  // The details come first, as they take some of the view's width.
  if (has(...filterKeys, "select")) drawDetails(context);
  const isFlameResized = has("select") && viewName(state) === "";
  if (isFlameResized || has(...filterKeys, "view", "search", "zoom", "sort", "treeSort")) drawView(context);
  // In a narrow window, the details can open over what was clicked.
  if (has("select", "zoom")) byId("view").querySelector(":focus")?.scrollIntoView({ block: "nearest" });
}

/**
 * @param {Context} context
 * @param {KeyboardEvent} event
 */
function onKey(context, event) {
  const { state, change } = context;
  const isInSearch = event.target === byId("search");
  if (hasModifier(event)) return;
  if (event.key === "Escape") {
    event.preventDefault();
    if (isInSearch && state.search !== "") change({ search: "" });
    else if (viewName(state) !== "" || !undoZoom(context)) change({ select: "" });
  } else if (event.key === "Enter" && isInSearch) {
    event.preventDefault();
    const first = byId("view").querySelector(".found") ?? byId("view").querySelector("tbody tr");
    if (first instanceof HTMLElement) first.focus();
  } else if (event.key === "/" && !(event.target instanceof HTMLInputElement)) {
    event.preventDefault();
    byId("search").focus();
  }
}

/** @param {Context} context */
function connectControls(context) {
  const { recording, state, change } = context;
  document.title = byId("title").textContent = byId("title").title = recording.title;
  byId("time-label").hidden = !recording.hasWaiting;
  fillModuleList(recording);
  for (const key of controlKeys) {
    const control = /** @type {HTMLInputElement} */ (byId(key));
    // The chosen thread may not be of the new process.
    const dependent = key === "process" ? { thread: "" } : {};
    control.addEventListener(key === "search" ? "input" : "change", () => change({ ...dependent, [key]: control.value }));
  }
  for (const [view, { title }] of Object.entries(views)) {
    byId("tabs").append(element("button", { onclick: () => change({ view }) }, title));
  }
  byId("reset").onclick = () => change(Object.fromEntries([...filterKeys, "search", "zoom", "select"].map((key) => [key, ""])));
  byId("filters").onsubmit = (event) => event.preventDefault();
  addEventListener("keydown", (event) => onKey(context, event));
  addEventListener("resize", () => {
    drawTimeline(context);
    if (viewName(state) === "") drawView(context);
  });
}

async function main() {
  const recording = await readRecording(byId("data").textContent ?? "");
  const states = new StateHistory((changed) => {
    const isFiltered = filterKeys.some((key) => changed.has(key));
    if (isFiltered) context.query = new Query(recording, state);
    if (isFiltered || changed.has("search")) context.search = new Search(context.query, state.search);
    redraw(context, changed);
  });
  const { state } = states;
  const query = new Query(recording, state);
  const search = new Search(query, state.search);
  /** @type {Context} */
  const context = { recording, state, query, search, folds: new Map(), change: (changes) => states.change(changes) };
  connectControls(context);
  redraw(context, new Set(stateKeys));
}

main().catch((error) => (byId("totals").textContent = `This page could not be shown: ${error}`));
