// Requests to the server. Actions run one at a time, in the order of the keys and clicks that caused them, and the
// page shows a change only after the server has committed it.

import { getElement, showDialog } from "./dom.js";

const token = new URLSearchParams(location.search).get("token");

export const session = {
  author: "",
  tab: Math.random().toString(36).slice(2),
  pendingCount: 0,
  startedCount: 0,
  undoStack: [], // {numbers, onUndone} for each change made in this tab
};

class UnreachableError extends Error {}

export async function callApi(operation, payload = {}) {
  let response, text;
  try {
    response = await fetch(`/api/${operation}?token=${encodeURIComponent(token)}`, {
      method: "POST",
      body: JSON.stringify({ author: session.author, ...payload }),
    });
    text = await response.text();
  } catch {
    throw new UnreachableError("The server does not respond. If it stopped, run grader review again and open its new URL.");
  }
  if (!response.ok && response.status !== 409) throw new Error(text);
  return JSON.parse(text);
}

/** Call an operation that writes, and remember what it recorded so that it can be undone. */
export async function saveChange(operation, payload, onUndone) {
  const status = getElement("status");
  status.textContent = "Saving…";
  try {
    const response = await callApi(operation, payload);
    status.textContent = response.conflict ? "" : "✓ Saved";
    if (response.recorded?.length) session.undoStack.push({ numbers: response.recorded, onUndone });
    if (response.warning) showError(response.warning);
    return response;
  } catch (error) {
    status.textContent = "";
    error.message = `Not saved. ${error.message}`;
    throw error;
  }
}

export async function undoLastChange() {
  const change = session.undoStack.at(-1);
  if (change) {
    await saveChange("undo", { numbers: change.numbers });
    session.undoStack.pop();
    await change.onUndone?.();
  }
  getElement("status").textContent = change ? "✓ Undone" : "Nothing to undo here. See History.";
}

let lastAction = Promise.resolve();
let generation = 0;

/** Drop the actions that are waiting, because the marker typed them without seeing what has just happened. */
export function cancelWaitingActions() {
  generation += 1;
}

export function enqueueAction(action) {
  const actionGeneration = generation;
  session.pendingCount += 1;
  session.startedCount += 1;
  document.body.dataset.busy = "true";
  lastAction = lastAction.then(async () => {
    try {
      if (actionGeneration === generation) {
        showError("");
        await action();
      }
    } catch (error) {
      cancelWaitingActions();
      showError(error.message, error instanceof UnreachableError && (() => enqueueAction(action)));
    }
    session.pendingCount -= 1;
    document.body.dataset.busy = String(session.pendingCount > 0);
  });
}

export function showError(message, retry) {
  const banner = getElement("error");
  for (const line of document.querySelectorAll("dialog .problem")) {
    line.textContent = line.closest("dialog").open ? message : "";
  }
  banner.hidden = !message || Boolean(document.querySelector("dialog[open] .problem"));
  banner.firstElementChild.textContent = message;
  Object.assign(getElement("retry"), { hidden: !retry, onclick: retry || null });
}

/** Show what a change would replace, and resolve to whether the marker wants that. */
export async function confirmReplacement(...details) {
  cancelWaitingActions();
  getElement("conflict-details").replaceChildren(...details);
  return (await showDialog(getElement("conflict-dialog"))) === "replace";
}

export async function askForAuthor() {
  const dialog = getElement("author-dialog");
  const input = dialog.querySelector("input");
  input.value = session.author;
  do {
    if ((await showDialog(dialog)) === "save") setAuthor(input.value.trim());
  } while (!session.author);
}

export function setAuthor(author) {
  session.author = author;
  localStorage.setItem("author", author);
  getElement("change-author").textContent = author;
}
