import { get } from "../api.js";
import { decideString, editPassage, offerUndo } from "../dialogs.js";
import { el, fill } from "../dom.js";
import { number } from "../format.js";
import { known, live } from "../knowledge.js";
import { pen } from "../labels.js";
import { pagedList, reloading } from "../lists.js";
import { snippet } from "../marks.js";
import { Excerpt, hull, touching } from "../text.js";
import { button, empty, form, heading, textBox } from "../widgets.js";

/** It outlasts a visit to the view. */
let query = "";

/** A hit in part of a word takes the whole word, in scripts that have capitals. Others join names to particles.
 * @param {Passage} hit @returns {Passage} */
function widened(hit) {
  const excerpt = new Excerpt(hit).around(hit, 100);
  const words = touching(excerpt.units().words, [hit]);
  const cased = words.filter(({ start, end }) => /\p{Cased}/u.test(excerpt.slice(start, end)));
  const range = cased.reduce(hull, { start: hit.start, end: hit.end });
  return { ...hit, ...range, review: [range] };
}

/** Whoever presses Label on a hit means that it is a name. @param {import("../draft.js").Draft} draft */
function markHit(draft) {
  const [hit] = draft.passage.review;
  draft.pick(hit);
  if (!draft.selectedSpan) draft.mark(pen.label);
  draft.pick(hit);
}

/** @param {Passage} hit */
function hitRow(hit) {
  const passage = widened(hit);
  const content = el("div");
  live(
    content,
    () => known(passage),
    ({ review, spans }) => {
      const answered = touching(review, passage.review).length > 0 && el("span", {}, "Answered");
      fill(content, snippet(passage, spans), el("div", { class: "meta" }, el("bdi", {}, hit.title), answered));
    },
  );
  const open = () => editPassage("Label a passage", passage, { prepare: markHit });
  return el("div", { class: "entry" }, content, button("Label", open));
}

/** @param {string} text */
async function hits(text) {
  const { total, element } = await pagedList((offset) => get("search", { text, offset }), hitRow);
  if (!total) return empty("Nothing found", "Capitals do not matter. The test sample is never searched.");
  const decideAll = () => decideString({ text }, ({ summary, send }) => offerUndo(summary, send()));
  const found = el("p", { class: "grow tally" }, `${number(total)} found`);
  return [el("div", { class: "row" }, found, button("Decide all at once", decideAll)), element];
}

/** @type {View} */
export async function searchView(main) {
  const input = textBox(200, { type: "search", class: "grow", value: query, "aria-label": "Words to find" });
  const results = el("div", { class: "stack" });
  const reload = reloading(results, () => hits(query));
  function search() {
    query = input.value.trim();
    // Not waited for: the form would ignore Enter meanwhile, and a later search simply takes this one's place.
    reload().catch((error) => fill(results, el("p", { class: "problem", role: "alert" }, error.message)));
  }
  fill(
    main,
    heading("Search", "Find any passage in the text, and label it."),
    form("row", search, input, el("button", { class: "primary" }, "Search")),
    results,
  );
  input.focus();
  input.select();
  if (query) await reload();
}
