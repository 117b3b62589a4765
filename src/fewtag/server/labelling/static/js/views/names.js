import { get, post } from "../api.js";
import { el, fill } from "../dom.js";
import { chip, labelMenu, labelNames } from "../labels.js";
import { session } from "../session.js";
import { button, empty, form, heading } from "../widgets.js";

/** @typedef {{term: string, label: string, example: string}} Proposal */

/** What earlier rounds showed. The server counts as wrong those that did not join the term list.
 * @type {{text: string, label: string}[]} */
const shown = [];

/** Whether the project has labels, and nothing yet to learn them from. */
export async function startsFromNames() {
  const { project, labels, answers } = session.state;
  if (!project || !session.isOwner || !labels.length || answers) return false;
  const status = await get("status").catch(() => undefined);
  return status?.terms === 0 && status.answers === 0 && status.encoder !== "none";
}

/** A tick is stored at once, as a decision on the string. @param {Proposal} proposal @param {boolean} ticked */
function tickBox({ term, label, example }, ticked = false) {
  let key = "";
  function store() {
    if (key) session.undo(key);
    key = box.checked ? session.decide("terms", { text: term, label: menu.value, accepted: [], struck: [] }) : "";
  }
  function move() {
    box.checked = true;
    store();
  }
  /** @type {HTMLInputElement} */
  const box = el("input", { type: "checkbox", checked: ticked, "aria-label": term, onchange: store });
  const menu = labelMenu(label, { "aria-label": `Label of ${term}`, onchange: move, hidden: labelNames().length < 2 });
  store();
  const context = el("small", { dir: "auto" }, example);
  const tick = el("label", { class: "tick" }, box, el("bdi", { class: "term" }, term), context);
  return el("li", { class: "tick-row" }, tick, menu);
}

/** @param {string} label @param {Proposal[]} proposals */
function labelCard(label, proposals) {
  const list = el("ul", {}, ...proposals.map((proposal) => tickBox(proposal)));
  const input = el("input", {
    class: "grow",
    required: true,
    maxlength: 200,
    pattern: ".*\\S.*",
    dir: "auto",
    placeholder: "None fits? Type one",
    "aria-label": `An example of ${label}`,
  });
  function add() {
    list.append(tickBox({ term: input.value.trim(), label, example: "" }, true));
    input.value = "";
  }
  return el(
    "section",
    { class: "card panel", "aria-label": label },
    el("h2", {}, chip(label)),
    proposals.length === 0 && el("p", { class: "note" }, "Nothing is left to propose."),
    list,
    form("row", add, input, el("button", {}, "Add")),
  );
}

/** @type {View} */
export async function namesView(main, signal) {
  const stage = el("div", { class: "stack" });
  const done = el("a", { class: "button", href: "#label" }, "Go on to labelling");
  const advice = "Tick each whole name, or move it to its right label. Every round learns from the last.";
  fill(main, heading("Find names", advice, done), stage);

  /** @param {Proposal[]} judged */
  async function nextRound(judged = []) {
    shown.push(...judged.map(({ term, label }) => ({ text: term, label })));
    fill(stage, empty("Reading the text", "The first round takes a while, and may have to download its models."));
    try {
      await session.outbox.flush();
      /** @type {Proposal[]} */
      const proposals = await post("name-proposals", { shown });
      if (signal.aborted) return;
      const own = (/** @type {string} */ name) => proposals.filter(({ label }) => label === name);
      const cards = labelNames().map((name) => labelCard(name, own(name)));
      const more = button("Propose more", () => nextRound(proposals), { kind: "primary" });
      fill(stage, el("div", { class: "pair" }, cards), el("div", { class: "actions" }, more));
      scrollTo(0, 0);
    } catch (error) {
      const again = button("Try again", () => nextRound());
      fill(stage, empty("No names could be proposed", Object(error).message, again));
    }
  }
  await nextRound();
}
