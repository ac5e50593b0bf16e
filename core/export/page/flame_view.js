// The state's `zoom` is the path to the frame that fills the width, as functions' numbers. A "." goes on to a callee, and
// so does a "_", which also marks that the reader had zoomed to the frame before it.
"use strict";

/**
 * The frames that the reader zoomed to, outermost first, as far as the filters have left them.
 * @param {Context} context
 */
function zoomedCalls({ query, state }) {
  /** @type {Call[]} */
  const zooms = [];
  let call = query.root;
  for (const step of state.zoom === "" ? [] : state.zoom.split("_")) {
    for (const func of step.split(".")) {
      const callee = call.children.get(+func);
      if (!callee || callee.total === 0) return zooms;
      call = callee;
    }
    zooms.push(call);
  }
  return zooms;
}

/**
 * The calls from the root's child to this one.
 * @param {Call} call
 */
function pathTo(call) {
  const path = [];
  for (; call.parent; call = call.parent) path.push(call);
  return path.reverse();
}

/**
 * Zooms to a frame and selects its function. The earlier zooms that lie on the way to it are kept for Escape.
 * @param {Context} context
 * @param {Call} call
 */
function zoomTo(context, call) {
  const earlier = new Set(zoomedCalls(context));
  const zoom = pathTo(call).map((step) => `${step.func}${step === call ? "" : earlier.has(step) ? "_" : "."}`).join("");
  context.change({ zoom, select: isSelectable(context.recording, call.func) ? String(call.func) : "" });
}

/**
 * Returns false if there was none.
 * @param {Context} context
 */
function undoZoom(context) {
  const zooms = zoomedCalls(context);
  if (zooms.length > 0) zoomTo(context, zooms.at(-2) ?? context.query.root);
  return zooms.length > 0;
}

/** @param {Call} call */
function widestFirst(call) {
  return [...call.children.values()].sort((left, right) => right.total - left.total);
}

/**
 * @param {Context} context
 * @param {Call} call
 */
function frameTooltip(context, call) {
  const { name, module, whyUnnamed } = describe(context, call.func);
  const [total, self] = [call.total, call.self].map((weight) => amountText(context.recording, weight));
  const figures = `${total} (${percent(context, call.total)}), self ${self}`;
  return [name, module, figures, call.isRecursive && "Its recursion is folded.", whyUnnamed].filter(Boolean).join("\n");
}

/**
 * @param {Context} context
 * @returns {Node[]}
 */
function flameView(context) {
  const { query, search } = context;
  const rowHeight = 18;
  const narrowestFrame = 2; // in pixels
  const narrowestLabel = 24;
  const pixels = byId("view").clientWidth;
  const graph = element("div", { className: "flame" });
  /** @type {Map<Call, HTMLElement>} */
  const boxes = new Map();
  /** @type {Map<string, string>} */
  const legend = new Map();
  let deepest = 0;

  /** @type {(call: Call, depth: number, start: number, width: number) => HTMLElement} */
  const draw = (call, depth, start, width) => {
    const about = describe(context, call.func);
    const label = width * pixels > narrowestLabel ? about.label : "";
    const box = element("button", { title: frameTooltip(context, call), tabIndex: -1 }, label);
    box.style.cssText = `left:${100 * start}%;width:${100 * width}%;top:${depth * rowHeight}px;--colour:${about.colour}`;
    if (search.isActive) box.className = search.matches(call.func) ? "found" : "missed";
    box.addEventListener("click", () => zoomTo(context, call));
    box.addEventListener("keydown", (event) => {
      if (hasModifier(event) || !event.key.startsWith("Arrow")) return;
      event.preventDefault();
      const siblings = call.parent ? widestFirst(call.parent) : [];
      const index = siblings.indexOf(call);
      const moves = { ArrowUp: call.parent, ArrowDown: widestFirst(call)[0] };
      const next = { ...moves, ArrowLeft: siblings[index - 1], ArrowRight: siblings[index + 1] }[event.key];
      if (next) boxes.get(next)?.focus();
    });
    if (about.module) legend.set(about.module, about.colour);
    deepest = Math.max(deepest, depth);
    boxes.set(call, box);
    return graph.appendChild(box);
  };

  const focus = zoomedCalls(context).at(-1) ?? query.root;
  const outer = [query.root, ...pathTo(focus)].slice(0, -1);
  outer.forEach((call, depth) => draw(call, depth, 0, 1).classList.add("outer"));
  const pending = [{ call: focus, depth: outer.length, start: 0 }];
  for (const { call, depth, start } of pending) {
    draw(call, depth, start, call.total / focus.total).tabIndex = call === focus ? 0 : -1;
    let next = start;
    for (const child of widestFirst(call)) {
      if ((child.total / focus.total) * pixels >= narrowestFrame) pending.push({ call: child, depth: depth + 1, start: next });
      next += child.total / focus.total;
    }
  }
  graph.style.height = `${(deepest + 1) * rowHeight}px`;

  const isOutOfSight = search.total > 0 && ![...boxes.keys()].some((call) => search.matches(call.func));
  const hint = !search.isActive
    ? `Callers are above their callees, and width is ${timeName(query)}. Click to zoom; Escape undoes a zoom.`
    : searchSummary(context) + (isOutOfSight ? " No match is drawn here; the trees show them all." : "");
  const keys = [...legend].map(([name, colour]) => legendKey(colour, name));
  return [element("p", {}, hint), element("div", { className: "legend" }, ...keys), graph];
}
