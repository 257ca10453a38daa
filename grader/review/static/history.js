// The history screen.

import { createButton, createElement, createProse, formatCount, formatNames, getElement } from "./dom.js";
import { callApi, enqueueAction, saveChange } from "./session.js";

const PAGE_SIZE = 100;
const KIND_LABELS = { points: "Mark", "task-comment": "Comment", rubric: "Rubric item", dismiss: "Dismissed" };

const formatTime = (time) => new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

export async function showHistoryScreen(limit = PAGE_SIZE) {
  const { entries, hasMore } = await callApi("history", { search: getElement("history-search").value, limit });
  const rows = entries.map((entry) => createRow(entry, () => showHistoryScreen(limit)));
  getElement("history-rows").replaceChildren(...(rows.length ? rows : [createElement("li", {}, "No changes.")]));
  const onclick = () => enqueueAction(() => showHistoryScreen(limit + PAGE_SIZE));
  Object.assign(getElement("more-history"), { hidden: !hasMore, onclick });
}

function createRow(entry, refreshScreen) {
  const { kind, names, numbers, value } = entry;
  const label = KIND_LABELS[kind] ?? kind[0].toUpperCase() + kind.slice(1);
  const students = getElement("show-names").checked ? formatNames(names) : formatCount(names.length, "student");
  const details = [names.length ? students : "everyone", entry.subject, entry.reason, entry.author, formatTime(entry.made)];
  const undoEntry = () => enqueueAction(() => saveChange("undo", { numbers }).then(refreshScreen));
  return createElement(
    "li",
    {},
    createElement(
      "span",
      {},
      createElement(entry.undone ? "s" : "span", {}, createElement("b", {}, `${label} `), createProse(value)),
      createElement("span", { className: "quiet details" }, details.filter(Boolean).join(" · ")),
    ),
    entry.undone
      ? createElement("span", { className: "tag" }, entry.undoneBy ? `Undone by ${entry.undoneBy}` : "Undone")
      : createButton("Undo", undoEntry, { ariaLabel: `Undo ${label}: ${value}` }),
  );
}
