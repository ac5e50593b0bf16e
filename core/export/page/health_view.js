"use strict";

/**
 * @param {Context} context
 * @returns {Node[]}
 */
function healthView({ recording }) {
  const modules = recording.modules.map(({ name, colour, status, advice }) =>
    element("li", {}, swatch(colour), element("b", {}, name), `: ${status}`, element("p", {}, advice)),
  );
  const sources = recording.sources.map((source) =>
    element("li", {}, `${source.file}: ${counted(source.lines.length, "line")}`, ...sourceDoubt(source)),
  );
  return [
    element("h3", {}, "The recording"),
    element("ul", {}, ...recording.health.map((line) => element("li", {}, line))),
    element("h3", {}, "Source code in this page"),
    sources.length > 0 ? element("ul", { className: "sources" }, ...sources) : element("p", {}, "None."),
    element("h3", {}, "Each module's names"),
    element("ul", {}, ...modules),
  ];
}
