// Draws the marking screen from `current` and the overview.

import { createButton, createElement, createProse, formatCount, formatNames, formatNumber, getElement } from "./dom.js";
import { current, findMarkedTwin, getGroupIndex, getQuestion, reuseMark, saveMark, toggleItem } from "./marking.js";
import { countStudents, needsMarker, overview, renderCounts } from "./overview.js";
import { editItem } from "./rubric_editor.js";
import { enqueueAction } from "./session.js";

export const ITEM_KEYS = "123456789qwertyiosdghlmvxb";
const MAX_SUGGESTED_COMMENTS = 6;
const STATE_TAGS = {
  unmarked: ["", "Unmarked"],
  changed: ["warn", "Changed since it was marked"],
  marked: ["passed", "Marked"],
  untouched: ["", "Left as handed out"],
};

const renderedInputs = new Map();

/** Replace an element's children only if `inputs` changed, so that a redraw never swallows a click or the focus. */
function updateChildren(id, inputs, createChildren) {
  const key = JSON.stringify(inputs);
  if (renderedInputs.get(id) !== key) getElement(id).replaceChildren(...createChildren());
  renderedInputs.set(id, key);
}

export function renderQuestion() {
  const question = getQuestion();
  if (!question) return;
  const hasSeveralExercises = overview.questions.some(({ exercise }) => exercise !== question.exercise);
  const labels = overview.questions.map(({ exercise, task, groups }) =>
    [hasSeveralExercises && `${exercise}:`, task, !groups.some(needsMarker) && "✓"].filter(Boolean).join(" "),
  );
  updateChildren("question-select", labels, () => labels.map((label) => new Option(label)));
  getElement("question-select").selectedIndex = overview.questions.indexOf(question);
  updateChildren("prompt", question.prompt, () => [createElement("div", { innerHTML: question.prompt })]);

  const studentCount = countStudents(question.groups);
  const markedCount = studentCount - countStudents(question.groups.filter(needsMarker));
  Object.assign(getElement("progress"), { max: studentCount, value: markedCount });
  getElement("progress-text").textContent = `${markedCount} of ${formatCount(studentCount, "student")} marked`;
  getElement("answer-title").textContent = `Answer ${getGroupIndex() + 1} of ${question.groups.length}`;
  renderCounts();
}

export function renderAnswer() {
  const { answer } = current;
  getElement("answer").innerHTML = answer.html;
  getElement("work").innerHTML = answer.work;
  getElement("answer-card").scrollTop = getElement("work").scrollTop = 0;
  if (matchMedia("(max-width: 52rem)").matches) scrollTo(0, 0);
  renderNames();
}

export function renderNames() {
  const names = current.answer?.names ?? [];
  getElement("names").textContent = [
    getElement("show-names").checked && formatNames(names),
    names.length > 1 && `${names.length} students gave this answer. One mark covers them all.`,
  ].filter(Boolean).join(" · ");
}

export function renderMark({ resetFields = false } = {}) {
  const question = getQuestion();
  const { mark } = current.answer;
  const [tagClass, stateLabel] = STATE_TAGS[mark.state];
  Object.assign(getElement("answer-state"), { className: `tag ${tagClass}`, textContent: stateLabel });
  getElement("total").textContent = mark.total === null ? "–" : formatNumber(mark.total);
  getElement("max-points").textContent = formatNumber(question.points);
  getElement("points-label").textContent = mark.items.length ? "Points besides the rubric" : "Points";
  getElement("marked-by").textContent = [
    mark.author && `Marked by ${mark.author}`,
    mark.comment && mark.commentAuthor !== mark.author && `Comment by ${mark.commentAuthor}`,
  ].filter(Boolean).join(" · ");
  // Text that the marker has typed and not saved stays until another answer is opened.
  for (const [field, value] of [[getElement("points"), mark.points], [getElement("comment"), mark.comment]]) {
    if (resetFields || field.value === field.dataset.saved) field.value = value;
    field.dataset.saved = value;
  }
  renderRubric(question, mark);
  renderComments();
  renderNotices();
}

function renderRubric(question, mark) {
  updateChildren("rubric", question.rubric, () => question.rubric.map(createRubricRow));
  question.rubric.forEach(({ id }, index) => {
    const row = getElement("rubric").children[index];
    row.querySelector(".item").ariaPressed = String(mark.items.includes(id));
    row.querySelector(".uses").textContent = question.itemCounts[id] ? `×${question.itemCounts[id]}` : "";
  });
}

function createRubricRow(item, index) {
  const content = [
    createElement("kbd", {}, ITEM_KEYS[index]?.toUpperCase() ?? "·"),
    createElement("b", { className: item.points < 0 ? "negative" : "" }, (item.points > 0 ? "+" : "") + formatNumber(item.points)),
    createElement("span", {}, createProse(item.text)),
    createElement("span", { className: "uses quiet", title: "Students who have this item" }),
  ];
  return createElement(
    "li",
    {},
    createButton(content, () => enqueueAction(() => toggleItem(item)), { className: "item" }),
    createButton("Edit", () => enqueueAction(() => editItem(item)), { className: "plain", ariaLabel: `Edit: ${item.text}` }),
  );
}

export function renderComments() {
  const field = getElement("comment");
  const words = field.value === field.dataset.saved ? [] : field.value.toLowerCase().split(/\s+/);
  const comments = getQuestion()
    .comments.filter((comment) => comment !== field.value && words.every((word) => comment.toLowerCase().includes(word)))
    .slice(0, MAX_SUGGESTED_COMMENTS);
  const createRow = (comment) => {
    const applyComment = () => {
      // A saved comment is extended. Unsaved text was only a search.
      const isExtended = field.value === field.dataset.saved && field.value && !field.value.includes(comment);
      field.value = isExtended ? `${field.value}\n${comment}` : comment;
      document.activeElement.blur();
      saveField(field);
    };
    const onmousedown = (event) => event.preventDefault(); // leaving the field would save the search text
    return createElement("li", {}, createButton(comment, applyComment, { title: comment, onmousedown }));
  };
  updateChildren("comments", comments, () => comments.map(createRow));
}

export const isEdited = (field) => field.value.trim() !== (field.dataset.saved ?? "");

/** Save the text of the points or the comment field, if it is still unsaved when its turn comes. */
export async function commitField(field) {
  if (!current.answer || !isEdited(field)) return;
  const text = field.value;
  await saveMark(field.id === "comment" ? { comment: text } : { points: text, items: current.answer.mark.items });
  if (field.value === text) field.value = field.dataset.saved;
  renderComments();
}

export function saveField(field) {
  if (isEdited(field)) enqueueAction(() => commitField(field));
}

function renderNotices() {
  const { mark, answerState, isWholeSubmission, viewers } = current.answer;
  const wholeSubmissionNotes = {
    "not-found": "The answer was not found in its place. This is the whole submission.",
    untouched: "The answer was left as handed out, so it scores 0 unless you mark it. This is the whole submission.",
  };
  const notices = [
    [current.notice, ""],
    [viewers.length && `${formatNames(viewers)} also has this answer open.`, "warn"],
    [mark.state === "changed" && "The answer has changed since it was marked. The mark still applies.", "warn", "Keep the mark"],
    [findMarkedTwin() && "An identical answer is already marked.", "", "Use its mark"],
    [isWholeSubmission && wholeSubmissionNotes[answerState], "warn"],
  ].filter(([text]) => text);
  updateChildren("notices", notices, () =>
    notices.map(([text, style, buttonLabel]) =>
      createElement(
        "p",
        { className: `callout ${style}` },
        `${text} `,
        buttonLabel && createButton([`${buttonLabel} `, createElement("kbd", {}, "=")], () => enqueueAction(reuseMark)),
      ),
    ),
  );
}
