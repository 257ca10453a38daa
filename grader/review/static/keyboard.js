// Keyboard marking. A key that arrives while an action is running waits its turn, so fast typing loses nothing and
// never lands on the previous answer.

import { getElement } from "./dom.js";
import * as marking from "./marking.js";
import { commitField, ITEM_KEYS, renderComments, saveField } from "./marking_view.js";
import { editItem, saveItem } from "./rubric_editor.js";
import { enqueueAction, session, undoLastChange } from "./session.js";

const pointsField = getElement("points");
const commentField = getElement("comment");

const ACTIONS_BY_KEY = {
  n: marking.moveToUnmarkedAnswer,
  enter: marking.moveToUnmarkedAnswer,
  j: () => marking.moveToAnswer(+1),
  arrowright: () => marking.moveToAnswer(+1),
  k: () => marking.moveToAnswer(-1),
  arrowleft: () => marking.moveToAnswer(-1),
  "]": () => marking.moveToQuestion(+1),
  "[": () => marking.moveToQuestion(-1),
  f: () => marking.setTotal(marking.getQuestion().points),
  0: () => marking.setTotal(0),
  "=": marking.reuseMark,
  p: () => (pointsField.focus(), pointsField.select()),
  c: () => commentField.focus(),
  a: () => editItem(),
  u: undoLastChange,
  "?": () => getElement("help-dialog").showModal(),
};
const KEYS_BY_BUTTON = { previous: "k", next: "j", "next-unmarked": "n", full: "f", zero: "0", "add-item": "a", undo: "u" };

const isMarkField = (element) => element === pointsField || element === commentField;
const isTextField = (element) => element.matches("textarea, input:not([type=checkbox])");

/** Do what `key` means in the state that the earlier keys have produced. */
async function performKey(key) {
  const element = document.activeElement;
  if (isMarkField(element) && (key === "Enter" || key === "Escape")) {
    await commitField(element); // if the server refuses the text, the field keeps it and the focus
    element.blur();
  } else if (key === "Enter" && element.closest("#item-dialog")) {
    await saveItem({ remove: false });
  } else if (isTextField(element)) {
    replayTyping(element, key);
  } else if (!document.querySelector("dialog[open]")) {
    const item = key.length === 1 && marking.getQuestion().rubric[ITEM_KEYS.indexOf(key.toLowerCase())];
    await (item ? marking.toggleItem(item) : ACTIONS_BY_KEY[key.toLowerCase()]?.());
  }
}

function replayTyping(field, key) {
  if (key === "Tab") field.form?.elements[[...field.form.elements].indexOf(field) + 1].focus();
  else if (key === "Backspace" || key.length === 1) {
    const { selectionStart: start, selectionEnd: end } = field;
    if (key === "Backspace") field.setRangeText("", start === end ? Math.max(start - 1, 0) : start, end, "end");
    else field.setRangeText(key, start, end, "end");
    renderComments();
  }
}

function handleKeyDown(event) {
  const { key, target } = event;
  const isAltGraph = event.getModifierState?.("AltGraph");
  if (!key || event.isComposing || ((event.ctrlKey || event.metaKey || event.altKey) && !isAltGraph)) return;
  if (getElement("marking-screen").hidden || !marking.current.answer || target.matches("select")) return;
  if (target.closest("dialog:not(#item-dialog)")) return;
  const isBusy = session.pendingCount > 0;
  if (!isBusy && moveBetweenComments(event)) return event.preventDefault();

  const endsField = isMarkField(target) && (key === "Escape" || (key === "Enter" && !event.shiftKey));
  const isNative = target.closest("dialog") || isTextField(target);
  const activatesControl = (key === "Enter" || key === " ") && target.matches("button, a, summary, input[type=checkbox]");
  const isShortcut = key.toLowerCase() in ACTIONS_BY_KEY || (key.length === 1 && ITEM_KEYS.includes(key.toLowerCase()));
  const isTyping = key.length === 1 || ["Backspace", "Tab", "Enter"].includes(key);
  if (endsField || (!activatesControl && (isBusy ? isTyping || (isShortcut && !isNative) : isShortcut && !isNative))) {
    event.preventDefault();
    if (!event.repeat || !isBusy) enqueueAction(() => performKey(key));
  }
}

function moveBetweenComments({ key, target }) {
  const stops = [commentField, ...getElement("comments").querySelectorAll("button")];
  const index = stops.indexOf(target);
  const isAtEnd = target !== commentField || !commentField.value.slice(commentField.selectionEnd).includes("\n");
  const nextStop = index >= 0 && isAtEnd && stops[index + { ArrowDown: 1, ArrowUp: -1 }[key]];
  if (nextStop) nextStop.focus();
  return Boolean(nextStop);
}

export function listenForMarking() {
  document.addEventListener("keydown", handleKeyDown);
  for (const [id, key] of Object.entries(KEYS_BY_BUTTON)) {
    getElement(id).onclick = () => enqueueAction(ACTIONS_BY_KEY[key]);
  }
  // After a click, Enter must still mean "next unmarked" and not press that button again.
  getElement("marking-screen").addEventListener("click", (event) => event.detail && event.target.closest("button")?.blur());
  pointsField.onblur = () => document.hasFocus() && saveField(pointsField);
  commentField.oninput = renderComments;
  getElement("comment-box").addEventListener("focusout", ({ currentTarget, relatedTarget }) => {
    if (!currentTarget.contains(relatedTarget) && !document.querySelector("dialog[open]")) saveField(commentField);
  });
}
