"use strict";

/**
 * @param {Context} context
 * @returns {Node[]}
 */
function flameView(context) {
  const { query, state } = context;
  const rowHeight = 18;
  const pixels = byId("view").clientWidth;
  const graph = element("div", { className: "flame" });
  /** @type {Map<Call, HTMLElement>} */
  const boxes = new Map();
  /** @type {Map<string, string>} */
  const legend = new Map();
  let deepest = 0;

  /** @param {Call} call */
  const childrenOf = (call) => [...call.children.values()].sort((left, right) => right.total - left.total);

  /** @type {(call: Call, depth: number, start: number, width: number) => HTMLElement} */
  const draw = (call, depth, start, width) => {
    const about = describe(context, call.func);
    const figures = `${seconds(call.total)} s (${percent(context, call.total)}), self ${seconds(call.self)} s`;
    const title = `${about.name}\n${about.module}\n${figures}`;
    const box = element("button", { title, tabIndex: -1 }, width * pixels > 24 ? about.label : "");
    box.style.cssText = `left:${100 * start}%;width:${100 * width}%;top:${depth * rowHeight}px;background:${about.colour}`;
    box.classList.toggle("missed", state.search !== "" && !about.isFound);
    box.addEventListener("click", () => {
      const path = [];
      for (let link = call; link.parent; link = link.parent) path.unshift(link.func);
      context.change({ zoom: path.join("."), select: call.func > 0 ? String(call.func) : "" });
    });
    box.addEventListener("keydown", (event) => {
      const siblings = call.parent ? childrenOf(call.parent) : [];
      const index = siblings.indexOf(call);
      const moves = { ArrowUp: call.parent, ArrowDown: childrenOf(call)[0] };
      const next = { ...moves, ArrowLeft: siblings[index - 1], ArrowRight: siblings[index + 1] }[event.key];
      if (event.key.startsWith("Arrow")) event.preventDefault();
      if (next) boxes.get(next)?.focus();
    });
    if (about.module) legend.set(about.module, about.colour);
    deepest = Math.max(deepest, depth);
    boxes.set(call, box);
    return graph.appendChild(box);
  };

  let focus = query.root;
  let top = 0;
  for (const func of state.zoom.split(".")) {
    const next = func === "" ? undefined : focus.children.get(+func);
    if (!next || next.total === 0) break;
    draw(focus, top++, 0, 1).classList.add("outer");
    focus = next;
  }
  const pending = [{ call: focus, depth: top, start: 0 }];
  for (const { call, depth, start } of pending) {
    draw(call, depth, start, call.total / focus.total).tabIndex = call === focus ? 0 : -1;
    let next = start;
    for (const child of childrenOf(call)) {
      if ((child.total / focus.total) * pixels >= 2) pending.push({ call: child, depth: depth + 1, start: next });
      next += child.total / focus.total;
    }
  }
  graph.style.height = `${(deepest + 1) * rowHeight}px`;

  let found = 0;
  let inside = 0;
  const visit = (/** @type {number} */ step) => (/** @type {Call} */ call) => {
    if (!describe(context, call.func).isFound) return;
    if (inside === 0) found += call.total;
    inside += step;
  };
  if (state.search !== "") walk(query.root, visit(1), visit(-1));
  const hint = "Callers are above their callees, and width is time. Click to zoom; Escape goes back.";
  const keys = [...legend].map(([name, colour]) => element("span", {}, swatch(colour), name));
  return [
    element("p", {}, state.search === "" ? hint : `Found in ${percent(context, found)} of the time.`),
    element("div", { className: "legend" }, ...keys),
    graph,
  ];
}
