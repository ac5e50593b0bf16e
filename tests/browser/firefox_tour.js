// Appended to a page, this goes through its views in Firefox, which Playwright cannot drive, and prints what each shows.
"use strict";
(async () => {
  const print = (text) => window.dump(`page: ${text}\n`);
  const find = (selector, text = "") => [...document.querySelectorAll(selector)].find((node) => node.textContent.includes(text));
  const until = async (isDone) => {
    while (!isDone()) await new Promise((resolve) => setTimeout(resolve, 10));
  };
  addEventListener("error", (event) => print(`error ${event.message}`));
  try {
    await until(() => !find("#totals", "Reading"));
    print(find("#totals").textContent);
    find(".flame button", "mix").click();
    print(`zoomed to ${find(".flame [tabindex='0']").textContent}, with details of ${find("#details h2").textContent}`);
    for (const title of ["Top-down", "Bottom-up", "Functions"]) {
      find("nav button", title).click();
      const labels = [...document.querySelectorAll("#view .label")].filter((label) => label.getBoundingClientRect().width > 0);
      print(`${title}: ${labels.map((label) => label.textContent).join(" ")}`);
    }
    const returned = new Promise((resolve) => addEventListener("popstate", resolve));
    history.back();
    await returned;
    print(`back at ${find("nav [aria-current=true]").textContent}`);
  } catch (error) {
    print(`error ${error}`);
  }
  print("done");
})();
