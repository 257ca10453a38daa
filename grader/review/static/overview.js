// The class-wide state: each question with its groups of answers, kept current by polling.

import { getElement } from "./dom.js";
import { callApi, session } from "./session.js";

export const overview = { version: null, questions: [], decisionCount: 0 };

export const needsMarker = (group) => group.state === "unmarked" || group.state === "changed";

export const countStudents = (groups) => groups.reduce((count, group) => count + group.students.length, 0);

/**
 * Fetch the overview, and resolve to the other markers who have `openAnswer` open. A background response that an
 * action has overtaken is discarded, and resolves to null.
 */
export async function fetchOverview({ openAnswer, isBackground } = {}) {
  const startedCount = session.startedCount;
  const { viewers, ...changes } = await callApi("overview", { version: overview.version, openAnswer });
  if (isBackground && startedCount !== session.startedCount) return null;
  Object.assign(overview, changes);
  renderCounts();
  return viewers;
}

export function renderCounts() {
  const unmarkedCount = countStudents(overview.questions.flatMap((question) => question.groups.filter(needsMarker)));
  getElement("marking-count").textContent = unmarkedCount || "";
  getElement("decision-count").textContent = overview.decisionCount || "";
}
