// Start-up, switching between screens, and polling.

import { showDecisionsScreen } from "./decisions.js";
import { getElement } from "./dom.js";
import { showHistoryScreen } from "./history.js";
import { listenForMarking } from "./keyboard.js";
import { applyPoll, current, getAnswerRequest, getQuestion, openQuestion, showMarkingScreen } from "./marking.js";
import { isEdited, renderNames } from "./marking_view.js";
import { fetchOverview, overview } from "./overview.js";
import { askForAuthor, enqueueAction, session, setAuthor } from "./session.js";
import { showStudentsScreen } from "./students.js";

const POLL_INTERVAL_MILLISECONDS = 3000;
const SCREENS = {
  marking: showMarkingScreen,
  decisions: showDecisionsScreen,
  students: showStudentsScreen,
  history: showHistoryScreen,
};

async function showScreen() {
  const defaultName = overview.questions.length ? "marking" : "decisions";
  const name = Object.keys(SCREENS).find((key) => `#${key}` === location.hash) ?? defaultName;
  await SCREENS[name]();
  for (const key of Object.keys(SCREENS)) getElement(`${key}-screen`).hidden = key !== name;
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
  if (name === "marking") document.activeElement.blur(); // so that Enter means "next unmarked"
}

async function pollOverview() {
  if (!session.pendingCount && !document.hidden) {
    const openAnswer = current.answer && !getElement("marking-screen").hidden ? getAnswerRequest() : undefined;
    const oldRubric = JSON.stringify(getQuestion()?.rubric);
    try {
      const viewers = await fetchOverview({ openAnswer, isBackground: true });
      if (viewers) await applyPoll(viewers, oldRubric !== JSON.stringify(getQuestion()?.rubric));
      if (getElement("status").textContent === "Not connected") getElement("status").textContent = "";
    } catch {
      getElement("status").textContent = "Not connected";
    }
  }
  setTimeout(pollOverview, POLL_INTERVAL_MILLISECONDS);
}

function listenForControls() {
  addEventListener("hashchange", () => enqueueAction(showScreen));
  addEventListener("beforeunload", (event) => {
    if (session.pendingCount || [getElement("comment"), getElement("points")].some(isEdited)) event.preventDefault();
  });
  getElement("change-author").onclick = askForAuthor;
  getElement("show-help").onclick = () => getElement("help-dialog").showModal();
  getElement("show-names").onchange = ({ target }) => {
    document.body.classList.toggle("anonymous", !target.checked);
    renderNames();
    if (!getElement("history-screen").hidden) enqueueAction(showScreen);
  };
  getElement("question-select").onchange = ({ target }) => {
    const question = overview.questions[target.selectedIndex];
    target.blur();
    enqueueAction(() => openQuestion(question));
  };
  for (const input of document.querySelectorAll("input[type=search]")) {
    let timer;
    input.oninput = () => {
      clearTimeout(timer);
      timer = setTimeout(() => enqueueAction(showScreen), 150);
    };
  }
}

listenForControls();
listenForMarking();
if (localStorage.getItem("author")) setAuthor(localStorage.getItem("author"));
else await askForAuthor();
enqueueAction(() => fetchOverview().then(showScreen));
setTimeout(pollOverview, POLL_INTERVAL_MILLISECONDS);
