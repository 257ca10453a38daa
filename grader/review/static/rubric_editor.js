// The dialog that adds, changes and removes a rubric item.

import { formatCount, getElement } from "./dom.js";
import { current, getQuestion, showMarkingScreen, toggleItem } from "./marking.js";
import { enqueueAction, saveChange } from "./session.js";

const dialog = getElement("item-dialog");
const form = dialog.querySelector("form");
const { text, points } = form.elements;
let editedItem = null;

/** Open the dialog for `original`, or for a new item, which is then applied to the open answer. */
export function editItem(original = null) {
  editedItem = original;
  const useCount = getQuestion().itemCounts[original?.id];
  text.value = original?.text ?? "";
  points.value = original?.points ?? "";
  form.querySelector(".danger").hidden = !original;
  getElement("item-effect").textContent = useCount
    ? `A change applies to ${formatCount(useCount, "student")}. Removing the item returns their answers to the unmarked ones.`
    : original ? "" : "The new item is applied to this answer.";
  form.onsubmit = (event) => {
    if (event.submitter.value === "cancel") return;
    event.preventDefault(); // the dialog stays open if the server refuses the item
    enqueueAction(() => saveItem({ remove: event.submitter.value === "remove" }));
  };
  dialog.showModal();
}

export async function saveItem({ remove }) {
  if (!dialog.open) return;
  const payload = { original: editedItem, text: text.value, points: points.value, remove };
  const { exercise, task } = current;
  const { id } = await saveChange("rubric", { exercise, task, ...payload }, showMarkingScreen);
  dialog.close();
  document.activeElement.blur();
  await showMarkingScreen();
  if (!payload.original) await toggleItem(getQuestion().rubric.find((item) => item.id === id));
}
