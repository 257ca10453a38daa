// The list of students, and the panel that makes any adjustment for one of them.

import { createButton, createElement, formatCount, getElement } from "./dom.js";
import { callApi, confirmReplacement, enqueueAction, saveChange } from "./session.js";

// The label of each option of `grader adjust`, and that of its value.
const CHANGE_KINDS = {
  extension: ["Extend the deadline", "2 days, a date, or waived"],
  override: ["Override the score", "Final score"],
  points: ["Points for one task", "Points, or 100%"],
  bonus: ["Bonus", "Points to add"],
  deduction: ["Deduction", "Points to subtract"],
  comment: ["Comment", "Text for the student"],
  submitted: ["Set the submission time", "Such as 2026-03-02 17:00"],
  file: ["Choose the file to grade", ""],
};

export async function showStudentsScreen() {
  const { rows, count } = await callApi("students", { search: getElement("student-search").value });
  getElement("student-rows").replaceChildren(...rows.map((row) => createStudentRow(row, showStudentsScreen)));
  getElement("student-count").textContent =
    count > rows.length ? `The first ${rows.length} of ${formatCount(count, "result")}.` : `${formatCount(count, "result")}.`;
}

export function createStudentRow(row, refreshScreen, buttons = []) {
  const openPanel = () => enqueueAction(() => showStudentPanel(row, refreshScreen));
  const details = [row.name && row.student, row.exercise, row.standing, row.tasks?.join(", ")].filter(Boolean).join(" · ");
  return createElement(
    "li",
    {},
    createElement("span", {}, createElement("b", {}, row.name || row.student), createElement("span", { className: "quiet details" }, details)),
    createElement("span", { className: "buttons" }, buttons, createButton("Adjust…", openPanel, { ariaLabel: `Adjust ${row.name || row.student}` })),
  );
}

/** Record `changes`, each keyed by the options of `grader adjust`. Ask before replacing another marker's work. */
export async function applyChanges(changes, refreshScreen) {
  let response = await saveChange("adjust", { changes }, refreshScreen);
  while (response.conflict) {
    const { adjustments } = response.conflict;
    const details = adjustments.slice(0, 5).map(({ author, text }) =>
      createElement("p", { className: "callout" }, createElement("b", {}, author ? `Saved by ${author}` : "Saved"), text),
    );
    if (!(await confirmReplacement(...details, adjustments.length > 5 ? `And ${adjustments.length - 5} more.` : ""))) return;
    response = await saveChange("adjust", { changes, replace: adjustments.map(({ number }) => number) }, refreshScreen);
  }
  await refreshScreen();
}

async function showStudentPanel({ student, exercise }, refreshScreen) {
  const details = await callApi("student", { student, exercise });
  const dialog = getElement("student-dialog");
  const refreshPanel = () => Promise.all([dialog.open && showStudentPanel(details, refreshScreen), refreshScreen()]);
  getElement("student-title").textContent = `${details.name || student} · ${exercise}`;
  getElement("student-standing").textContent = details.standing;
  getElement("student-notes").replaceChildren(
    ...details.notes.map((innerHTML) => createElement("p", { className: "callout warn", innerHTML })),
  );
  getElement("student-work").innerHTML = details.work;
  getElement("student-adjustments").replaceChildren(
    ...details.adjustments.map(({ number, text, author }) => {
      const undoAdjustment = () => enqueueAction(() => saveChange("undo", { numbers: [number] }).then(refreshPanel));
      const description = createElement("span", {}, text, createElement("span", { className: "quiet" }, author && ` by ${author}`));
      return createElement("li", {}, description, createButton("Undo", undoAdjustment, { ariaLabel: `Undo ${text}` }));
    }),
  );
  prepareAdjustForm(details, (change) => applyChanges([{ student, exercise, ...change }], refreshPanel));
  if (!dialog.open) dialog.showModal();
}

function prepareAdjustForm({ tasks, files }, saveAdjustment) {
  const form = getElement("adjust-form");
  const { kind, task, file, value, reason } = form.elements;
  const unavailableKinds = [!tasks.length && "points", files.length < 2 && "file"];
  const kinds = Object.keys(CHANGE_KINDS).filter((name) => !unavailableKinds.includes(name));
  kind.replaceChildren(...kinds.map((name) => new Option(CHANGE_KINDS[name][0], name)));
  task.replaceChildren(...tasks.map((name) => new Option(name, name)));
  file.replaceChildren(...files.map((path) => new Option(path, path)));
  value.value = reason.value = "";
  kind.onchange = () => {
    getElement("adjust-task").hidden = kind.value !== "points";
    getElement("adjust-file").hidden = kind.value !== "file";
    getElement("adjust-value").hidden = kind.value === "file";
    getElement("adjust-value").firstElementChild.textContent = CHANGE_KINDS[kind.value][1];
    value.required = kind.value !== "file";
    reason.required = kind.value === "override";
  };
  kind.onchange();
  form.onsubmit = (event) => {
    event.preventDefault();
    const change = { [kind.value]: kind.value === "file" ? file.value : value.value, reason: reason.value };
    if (kind.value === "points") change.task = task.value;
    enqueueAction(() => saveAdjustment(change));
  };
}
