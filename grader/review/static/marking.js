// The marking screen: moving between answers, and saving marks.

import { createElement, createProse, formatNumber, getElement } from "./dom.js";
import { renderAnswer, renderMark, renderQuestion } from "./marking_view.js";
import { fetchOverview, needsMarker, overview } from "./overview.js";
import { callApi, confirmReplacement, saveChange, session } from "./session.js";

// `answer` is the server's description of the group `students`.
export const current = { exercise: "", task: "", students: [], answer: null, notice: "" };

export const getQuestion = () =>
  overview.questions.find(({ exercise, task }) => exercise === current.exercise && task === current.task);

export const getGroupIndex = () =>
  getQuestion()?.groups.findIndex((group) => group.students.includes(current.students[0])) ?? -1;

export const getAnswerRequest = (students = current.students) => ({
  exercise: current.exercise,
  task: current.task,
  students,
  tab: session.tab,
  author: session.author,
});

export async function showMarkingScreen() {
  await fetchOverview();
  const hasQuestions = overview.questions.length > 0;
  getElement("no-questions").hidden = hasQuestions;
  getElement("question").hidden = !hasQuestions;
  if (getGroupIndex() >= 0) await openGroup(getQuestion().groups[getGroupIndex()]);
  else if (hasQuestions) {
    await openQuestion(overview.questions.find(({ groups }) => groups.some(needsMarker)) ?? overview.questions[0]);
  }
}

export async function openQuestion({ exercise, task }) {
  const previous = { ...current };
  Object.assign(current, { exercise, task, students: [] });
  try {
    if (!(await openFirstAvailable(getQuestion().groups))) await openGroup(getQuestion().groups[0]);
  } catch (error) {
    Object.assign(current, previous); // the screen still shows the previous answer
    renderQuestion();
    throw error;
  }
}

export async function moveToQuestion(offset) {
  const { questions } = overview;
  await openQuestion(questions.at((questions.indexOf(getQuestion()) + offset) % questions.length));
}

export async function moveToAnswer(offset) {
  const { groups } = getQuestion();
  await openGroup(groups.at((getGroupIndex() + offset) % groups.length));
}

export async function moveToUnmarkedAnswer() {
  const { groups } = getQuestion();
  const index = getGroupIndex();
  if (await openFirstAvailable([...groups.slice(index + 1), ...groups.slice(0, Math.max(index, 0))])) return;
  await fetchOverview();
  const isComplete = !getQuestion().groups.some(needsMarker);
  const hasOtherQuestion = overview.questions.some((question) => question.groups.some(needsMarker));
  if (!isComplete) current.notice = "No other unmarked answer is free. The rest are open here or with another marker.";
  else if (hasOtherQuestion) current.notice = "This question is done. Press ] for the next one.";
  else current.notice = "Every answer is marked. You can run grader export.";
  renderQuestion();
  renderMark();
}

/** Open the first of `groups` that needs a marker and that nobody else has open. Resolve to whether there was one. */
async function openFirstAvailable(groups) {
  for (const group of groups.filter(needsMarker)) {
    const answer = await callApi("answer", getAnswerRequest(group.students));
    group.state = answer.mark.state;
    if (needsMarker(group) && !answer.viewers.length) {
      showAnswer(group, answer);
      return true;
    }
  }
  return false;
}

async function openGroup(group) {
  const answer = await callApi("answer", getAnswerRequest(group.students));
  group.state = answer.mark.state;
  showAnswer(group, answer);
}

function showAnswer(group, answer) {
  Object.assign(current, { students: group.students, answer, notice: "" });
  renderQuestion();
  renderAnswer();
  renderMark({ resetFields: true });
}

/** Show another marker's changes to the rubric. Their change to this answer is shown as a conflict when saving. */
export async function applyPoll(viewers, hasRubricChanged) {
  if (!current.answer || !getQuestion()) return;
  const { answer } = current;
  answer.viewers = viewers;
  if (hasRubricChanged) {
    const { mark } = await callApi("answer", getAnswerRequest());
    if (mark.revision === answer.mark.revision) answer.mark = mark;
  }
  renderQuestion();
  renderMark();
}

/** Save `change`, which has `points` and `items`, or `comment`, or all three. */
export async function saveMark(change) {
  const { exercise, task, students, answer } = current;
  const returnToAnswer = async () => {
    Object.assign(current, { exercise, task, students });
    await showMarkingScreen();
  };
  const send = (revision, replace) =>
    saveChange("mark", { ...getAnswerRequest(), ...change, revision, replace }, returnToAnswer);

  let response = await send(answer.mark.revision, false);
  while (response.conflict) {
    const savedMark = response.conflict.mark;
    if (savedMark.digest !== answer.mark.digest) {
      await returnToAnswer();
      if (change.comment) getElement("comment").value = change.comment;
      throw new Error("Not saved. A regrade has changed this answer. Read it, then mark it again.");
    }
    if (!(await confirmReplacement(...describeConflict(savedMark, change)))) return returnToAnswer();
    response = await send(savedMark.revision, true);
  }
  const countItems = (mark, sign) => {
    const { itemCounts } = getQuestion();
    for (const id of mark.items) itemCounts[id] = Math.max(0, (itemCounts[id] ?? 0) + sign * students.length);
  };
  countItems(answer.mark, -1);
  countItems(response.mark, +1);
  const { comments, groups } = getQuestion();
  if (response.mark.comment && !comments.includes(response.mark.comment)) comments.unshift(response.mark.comment);
  if (getGroupIndex() >= 0) groups[getGroupIndex()].state = response.mark.state;
  answer.mark = response.mark;
  current.notice = "";
  renderQuestion();
  renderMark();
}

function describeConflict(savedMark, change) {
  const getItemTexts = (ids) => getQuestion().rubric.filter(({ id }) => ids.includes(id)).map(({ text }) => text);
  const createBox = (heading, ...lines) =>
    createElement("p", { className: "callout" }, createElement("b", {}, heading), createProse(lines.filter(Boolean).join("\n")));
  const author = ("items" in change ? savedMark.author : savedMark.commentAuthor) || savedMark.author || savedMark.commentAuthor;
  return [
    createBox(
      author ? `Saved by ${author}` : "Saved",
      savedMark.total === null ? "No mark" : `${formatNumber(savedMark.total)} / ${formatNumber(getQuestion().points)}`,
      ...getItemTexts(savedMark.items),
      savedMark.comment && `Comment: ${savedMark.comment}`,
      !savedMark.isUniform && "The students with this answer now have different marks.",
    ),
    createBox(
      "Yours",
      change.points && `Points: ${change.points}`,
      ...getItemTexts(change.items ?? []),
      change.points === "" && !change.items.length && "No mark",
      "comment" in change && `Comment: ${change.comment || "(none)"}`,
    ),
  ];
}

export async function toggleItem(item) {
  const { mark } = current.answer;
  const items = mark.items.includes(item.id) ? mark.items.filter((id) => id !== item.id) : [...mark.items, item.id];
  // A deduction on an unmarked answer is taken from full points.
  const isFirstDeduction = item.points < 0 && !mark.points && !mark.items.length;
  const points = isFirstDeduction ? String(getQuestion().points) : mark.points;
  await saveMark({ items, points: items.length || !points.startsWith("-") ? points : "" });
}

export const setTotal = (points) => saveMark({ items: [], points: String(points) });

export const findMarkedTwin = () =>
  current.answer.mark.state === "unmarked" &&
  current.answer.mark.digest &&
  getQuestion().groups.find(({ digest, state }) => digest === current.answer.mark.digest && state === "marked");

/** Keep the mark of an answer that has changed, or copy the mark of an identical answer. */
export async function reuseMark() {
  const twin = findMarkedTwin();
  if (twin) {
    const { points, items, comment } = (await callApi("answer", getAnswerRequest(twin.students))).mark;
    await saveMark({ points, items, ...(comment && { comment }) });
  } else if (current.answer.mark.state === "changed") {
    await saveMark({ points: current.answer.mark.points, items: current.answer.mark.items });
  }
}
