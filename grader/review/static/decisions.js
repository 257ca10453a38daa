// The decisions screen.

import { createButton, createElement, formatCount, formatNames, getElement } from "./dom.js";
import { current } from "./marking.js";
import { fetchOverview } from "./overview.js";
import { callApi, enqueueAction, session, undoLastChange } from "./session.js";
import { applyChanges, createStudentRow } from "./students.js";

const INITIAL_ROW_COUNT = 8;

export async function showDecisionsScreen() {
  const [{ decisions, mistakes }] = await Promise.all([callApi("decisions"), fetchOverview()]);
  const canUndo = session.undoStack.at(-1)?.onUndone === showDecisionsScreen;
  getElement("decisions-screen").replaceChildren(
    createElement(
      "div",
      { className: "row" },
      createElement("h2", {}, "Needs a decision"),
      canUndo && createButton("Undo the last change", () => enqueueAction(undoLastChange)),
    ),
    ...decisions.map(createDecisionCard),
    decisions.length ? "" : createElement("p", { className: "card empty" }, "✓ Nothing needs a decision."),
    mistakes.length ? createElement("h2", {}, "Groups with the same mistake") : "",
    ...mistakes.map(createMistakeCard),
  );
}

const settle = (changes) => enqueueAction(() => applyChanges(changes, showDecisionsScreen));

function createCard({ exercise, message, rows }, ...children) {
  return createElement(
    "div",
    { className: "card" },
    createElement("h3", { className: "quiet" }, `${exercise} · ${formatCount(rows.length, "student")}`),
    createElement("p", { innerHTML: message }),
    ...children,
  );
}

function createDecisionCard(decision) {
  const { rows } = decision;
  const createRow = (row) =>
    createStudentRow(row, showDecisionsScreen, row.actions.map((action) => createActionButton(row, action)));
  const list = createElement("ul", { className: "rows" }, rows.slice(0, INITIAL_ROW_COUNT).map(createRow));
  const showAllRows = ({ target }) => {
    list.append(...rows.slice(INITIAL_ROW_COUNT).map(createRow));
    target.remove();
  };
  const findAction = (row, label) => row.actions.find((action) => action.label === label && action.changes);
  const sharedLabels = rows[0].actions
    .map(({ label }) => label)
    .filter((label) => rows.length > 1 && rows.every((row) => findAction(row, label)));
  const footerButtons = [
    rows.length > INITIAL_ROW_COUNT && createButton(`Show all ${rows.length}`, showAllRows),
    ...sharedLabels.map((label) =>
      createButton(`${label} (all ${rows.length})`, () => settle(rows.flatMap((row) => findAction(row, label).changes))),
    ),
  ];
  return createCard(decision, list, createElement("div", { className: "buttons" }, footerButtons));
}

function createActionButton({ student, exercise }, { label, changes, task }) {
  return createButton(label, () => {
    if (changes) return settle(changes);
    Object.assign(current, { exercise, task, students: [student] });
    location.hash = "marking";
  });
}

function createMistakeCard(mistake) {
  const { exercise, task, code, comments, rows } = mistake;
  const input = createElement("input", { required: true, maxLength: 10000, ariaLabel: "Comment for this group" });
  input.placeholder = comments.length ? "A new comment, in place of the above" : "One comment for everyone in this group";
  const onsubmit = (event) => {
    event.preventDefault();
    settle(rows.map(({ student }) => ({ student, exercise, task, comment: input.value })));
  };
  return createCard(
    mistake,
    code && createElement("figure", { className: "code" }, createElement("pre", {}, code)),
    comments.map(([comment, count]) =>
      createElement("p", { className: "callout" }, createElement("b", {}, `Comment to ${formatCount(count, "student")}`), comment),
    ),
    createElement("p", { className: "quiet" }, formatNames(rows.map((row) => row.name || row.student))),
    createElement("form", { className: "inline", onsubmit }, input, createElement("button", {}, "Comment")),
  );
}
