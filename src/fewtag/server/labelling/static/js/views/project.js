import { get, post } from "../api.js";
import { el, fill } from "../dom.js";
import { count, when } from "../format.js";
import { chip, labelNames } from "../labels.js";
import { languageModelPanel } from "../language-model.js";
import { pagedList, reloading } from "../lists.js";
import { removeButton } from "../removal.js";
import { session } from "../session.js";
import { directionOf } from "../text.js";
import { Uploads } from "../uploads.js";
import { button, confirmed, field, filterBox, form, formDialog, heading, panel, textBox, toast } from "../widgets.js";

/** @typedef {() => Promise<void>} Reload */

/** @param {string} old @param {Reload} reload */
function rename(old, reload) {
  const input = textBox(100, { value: old });
  async function save() {
    const typed = input.value.trim();
    const other = labelNames().find((name) => name !== old && name.toLowerCase() === typed.toLowerCase());
    const warning = `Every name and term labelled ${old} becomes ${other}. You can undo it here.`;
    if (other && !(await confirmed(`Merge ${old} into ${other}?`, warning, "Merge"))) return;
    await session.outbox.flush();
    if (typed !== old) await post("renamings", { old, new: other ?? typed, person: session.person });
    dialog.close();
    await reload();
  }
  const name = field("New name", input, "Give another label's name to merge the two.");
  const dialog = formDialog(`Rename ${old}`, save, name);
}

/** Guidance is saved as answers are, so the top bar tells the truth about it. @param {Label} label @param {Reload} reload */
function labelRow({ name, guidance }, reload) {
  const unsent = session.outbox.waiting.findLast(({ path, body }) => path === "guidance" && body.name === name);
  /** @type {() => unknown} */
  const onchange = () => session.decide("guidance", { name, guidance: input.value.trim() });
  const attributes = { rows: 1, maxlength: 2000, dir: "auto", placeholder: "What counts, and what does not", onchange };
  const input = el(
    "textarea",
    { ...attributes, "aria-label": `Guidance for ${name}` },
    unsent?.body.guidance ?? guidance,
  );
  const renaming = { class: "quiet", "aria-label": `Rename or merge ${name}`, onclick: () => rename(name, reload) };
  const tools = [el("button", renaming, "Rename"), removeButton(`the label ${name}`, { labels: [name] }, reload)];
  return el(
    "div",
    { class: "label-row managed" },
    chip(name),
    input,
    el("div", { class: "row" }, session.isOwner && tools),
  );
}

/** @param {Renaming} renaming @param {Reload} reload */
function renamingRow({ id, kind, note: what, time }, reload) {
  const summary = `${kind === "merge" ? "Merged" : "Renamed"} ${what}`;
  const undo = () => {
    session.undo(id);
    return reload();
  };
  const note = el("span", { class: "note grow" }, el("bdi", {}, summary), ` · ${when(time)}`);
  return el("div", { class: "row" }, note, button("Undo", undo, { kind: "quiet" }));
}

/** @param {Reload} reload */
async function labelRows(reload) {
  /** @type {Renaming[]} */
  const renamings = session.isOwner ? await get("renamings") : [];
  return [
    ...session.state.labels.map((label) => labelRow(label, reload)),
    ...renamings.map((each) => renamingRow(each, reload)),
  ];
}

/** @param {Reload} reload */
function newLabelForm(reload) {
  const input = textBox(100, { placeholder: "New label", "aria-label": "New label" });
  async function add() {
    await post("labels", { name: input.value.trim() });
    input.value = "";
    await reload();
  }
  return form("row", add, input, el("button", {}, "Add label"));
}

/** @param {string} title @param {"text" | "terms"} kind @param {Reload} reload */
function addingPanel(title, kind, reload) {
  const uploads = new Uploads();
  async function add() {
    const outcome = await uploads.store("additions");
    await reload();
    if (outcome) toast(outcome);
  }
  return panel(title, null, form("stack", add, uploads.picker(kind), el("button", {}, title)));
}

/** @param {import("../dom.js").Child} title @param {string[]} notes @param {HTMLElement} tool */
function entry(title, notes, tool) {
  const meta = el("div", { class: "meta" }, ...notes.map((note) => el("bdi", {}, note)));
  return el("div", { class: "entry" }, el("div", {}, title, meta), tool);
}

/** @param {Reload} reload */
async function uploadList(reload) {
  const { total, element } = await pagedList(
    (offset) => get("uploads", { offset }),
    (/** @type {Upload} */ { id, name, time, documents, terms, answers }) => {
      const counts = Object.entries({ document: documents, term: terms, answer: answers });
      const held = counts.filter(([, total]) => total).map(([noun, total]) => count(total, noun));
      const remove = removeButton(`the upload ${name}`, { uploads: [id] }, reload);
      return entry(el("bdi", {}, name), [...held, when(time)], remove);
    },
  );
  return total ? element : el("p", { class: "note" }, "None.");
}

/** @param {string} text @param {Reload} reload */
async function documentList(text, reload) {
  const { total, element } = await pagedList(
    (offset) => get("documents", { text, offset }),
    (/** @type {DocumentSummary} */ { id, name: given, opening, length }) => {
      const name = given ?? `number ${id}`;
      const start = el(
        "span",
        { class: "snippet opening", dir: directionOf(opening) },
        opening || "In the test sample",
      );
      return entry(
        start,
        [name, count(length, "character")],
        removeButton(`the document ${name}`, { documents: [id] }, reload),
      );
    },
  );
  return total ? element : el("p", { class: "note" }, "No document matches.");
}

/** @type {View} */
export async function projectView(main) {
  const [title, uploads, documents] = [el("div"), el("div"), el("div")];
  const labels = el("div", { class: "label-rows" });
  const reloadDocuments = reloading(documents, () => documentList(words.value.trim(), reload));
  const words = filterBox("Find a document by its id or words", reloadDocuments);
  const parts = [
    reloading(title, async () => {
      /** @type {Status} */
      const { documents, words, terms } = await get("status");
      return heading(
        session.state.name,
        `${count(documents, "document")} · ${count(words, "word")} · ${count(terms, "term")}`,
      );
    }),
    reloading(labels, () => labelRows(reload)),
    ...(session.isOwner ? [reloading(uploads, () => uploadList(reload)), reloadDocuments] : []),
  ];
  /** @type {Reload} */
  async function reload() {
    await session.outbox.flush();
    await session.refresh();
    await Promise.all(parts.map((part) => part()));
  }
  await reload();
  fill(
    main,
    title,
    panel(
      "Labels",
      "The lit label's guidance shows under the text while anyone works.",
      labels,
      session.isOwner && newLabelForm(reload),
    ),
    session.isOwner && [
      el("div", { class: "pair" }, addingPanel("Add text", "text", reload), addingPanel("Add terms", "terms", reload)),
      languageModelPanel(),
      panel("Uploads", ["Single terms are edited in the ", el("a", { href: "#list" }, "term list"), "."], uploads),
      panel("Documents", null, el("div", { class: "row" }, words), documents),
    ],
  );
}
