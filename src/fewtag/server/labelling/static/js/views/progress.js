import { get } from "../api.js";
import { learningCurve } from "../chart.js";
import { el, fill } from "../dom.js";
import { downloadsPanel } from "../downloads.js";
import { count, number } from "../format.js";
import { chip } from "../labels.js";
import { session } from "../session.js";
import { heading, panel, table } from "../widgets.js";

const NAMES_SHOWN = 12;

/** @param {string} name @param {string} figure @param {string} detail */
const tile = (name, figure, detail) =>
  el(
    "div",
    { class: "card tile" },
    el("span", { class: "note" }, name),
    el("strong", {}, figure),
    el("small", {}, detail),
  );

/** @param {Evaluation} evaluation */
function figures({ model, terms, curve, advice, labelled, entities, notes, language_models }) {
  const { answers, words_judged } = session.state;
  const interval = model ? `Interval ${model.low.toFixed(1)} to ${model.high.toFixed(1)}` : "No score yet";
  const tiles = el(
    "div",
    { class: "tiles" },
    tile("Tagger F1", model?.f1.toFixed(1) ?? "–", interval),
    tile("Term matching F1", terms?.f1.toFixed(1) ?? "–", "The list alone"),
    ...Object.entries(language_models).map(([name, { f1 }]) => tile("Language model F1", f1.toFixed(1), name)),
    tile("Answers", number(answers), `${count(words_judged, "word")} judged`),
    tile("Test sample", number(labelled), `${labelled === 1 ? "document" : "documents"} labelled`),
  );
  const start = el(
    "p",
    {},
    el("a", { href: "#test" }, "Label a test sample"),
    " to see how good the tagger is, and when to stop.",
  );
  const drawing = curve.length
    ? [learningCurve(curve, terms?.f1 ?? null), advice && el("p", { class: "advice" }, advice)]
    : entities
      ? el("p", {}, "The score comes when the full model has finished training. You can go on labelling.")
      : start;
  return [
    tiles,
    ...notes.map((note) => el("p", { class: "warning" }, note)),
    panel(
      "Learning curve",
      `F1 on the test sample, with its 95% interval.${terms ? " The dashed line is term matching." : ""}`,
      drawing,
    ),
  ];
}

/** @param {Evaluation} evaluation */
function byLabel({ model }) {
  if (!model) return el("p", { class: "note" }, "No score yet.");
  const rows = Object.entries(model.by_label).map(([label, { precision, recall, f1, gold }]) => [
    chip(label),
    ...[precision, recall, f1].map((figure) => figure.toFixed(1)),
    number(gold),
  ]);
  return table(["Label", "Precision", "Recall", "F1", "Names"], rows);
}

/** @param {Evaluation} evaluation */
function byThreshold({ thresholds }) {
  const rows = thresholds.map(({ min_score, precision, recall }) => [
    min_score.toFixed(2),
    precision.toFixed(1),
    recall.toFixed(1),
  ]);
  const meaning = "If names that the tagger is less sure of are dropped, as fewtag tag --min-score does.";
  return rows.length > 0 && panel("By lowest score", meaning, table(["Lowest score", "Precision", "Recall"], rows));
}

/** @param {Evaluation} evaluation */
function comparison({ previous }) {
  if (!previous) return null;
  /** @param {string} what @param {string[]} names */
  const change = (what, names) =>
    el(
      "div",
      {},
      `${count(names.length, "name")} ${what}`,
      el(
        "ul",
        { class: "examples" },
        ...[...new Set(names)].slice(0, NAMES_SHOWN).map((name) => el("li", { dir: "auto" }, name)),
      ),
    );
  const { words, words_read } = previous;
  const byPeople = words ? ` and ${number(words)} judged by people` : "";
  const work = words_read
    ? `${count(words_read, "word")} labelled by a language model${byPeople}`
    : count(words, "word");
  const before = `It scored F1 ${previous.figures.f1.toFixed(1)} on the same sample, after ${work}.`;
  return panel("Since the model before", before, change("gained", previous.gained), change("lost", previous.lost));
}

/** @type {View} */
export async function progressView(main, signal) {
  const top = el("div", { class: "stack" });
  const labels = el("div");
  const details = el("div", { class: "pair" });
  await session.follow(async () => {
    const evaluation = await get("evaluation");
    fill(top, figures(evaluation));
    fill(labels, byLabel(evaluation));
    fill(details, byThreshold(evaluation), comparison(evaluation));
  }, signal);
  fill(
    main,
    heading("Progress", "How good the tagger is, and whether more labelling will pay."),
    top,
    el("div", { class: "pair" }, panel("By label", null, labels), session.isOwner && downloadsPanel(signal)),
    details,
  );
}
