// What a reviewer does: answering, undoing and moving on.
import { askWhy } from "./rationale.js";
import { tell } from "./server.js";
import { go, selectedCard, setSkipped, skipped, state, step } from "./session.js";
import { ACTIONS, capital, pairName } from "./words.js";

export const ANSWERS = { a: "accept", r: "reject", d: "defer" };

let lastAnswered = null; // the requirement

// `about` is a card, an exemption or a dangling link. Its `seen` lets the server refuse an answer to an outdated page.
export async function decide(action, about, rationale = "", level = state.view.level) {
  const at = state.view.cards.findIndex((card) => card.id === about.id);
  const following = (view) => about.asks && view.cards.find((card, index) => index >= at && card.asks && card.id !== about.id);
  const decision = { action, ends: about.ends, seen: about.seen, rationale, action_level: level };
  const answer = await step({ selected: null }, { decision, choose: (view) => following(view) || null });
  if (answer.done) {
    lastAnswered = answer.focus.id;
    tell(told(answer.done));
  } else if (answer.is_stale) {
    await step({ selected: about.id ?? null });
    tell(answer.error, true);
  }
  return answer;
}

function told({ action, ends, state: status }) {
  const outcome = status === "disputed" ? ". It is disputed" : status === "suspect" ? ". It is still suspect" : "";
  return `${ACTIONS[action].past}${action.startsWith("no-") ? ":" : ""} ${pairName(ends)}${outcome}`;
}

// While a step is under way, an answer would go to a card that the reviewer has not seen yet.
export function answer(action, card = selectedCard()) {
  if (state.pending) return;
  if (card) decide(action, card);
  else tell("No card is selected. Select one with j or k, or go on with n.");
}

export function answerWithRationale(action, card = selectedCard()) {
  if (state.pending || !card) return;
  const actions = action ? [action] : Object.values(ANSWERS);
  askWhy({
    question: action ? `Why ${action} ${pairName(card.ends)}?` : `Your rationale for ${pairName(card.ends)}`,
    about: card,
    earlier: card.votes.findLast((vote) => vote.who === state.view.who && actions.includes(vote.action))?.rationale,
    choices: actions.map((one) => [capital(one), (rationale) => decide(one, card, rationale)]),
  });
}

export function exempt() {
  const { side, focus: { id, exemption } } = state.view;
  const action = side ? "no-parent" : "no-child";
  askWhy({
    question: `Why does ${id} need no ${side ? "parent" : "child"}?`,
    about: exemption,
    earlier: exemption.votes.at(-1)?.rationale,
    isRequired: true,
    choices: [["Save", (rationale) => decide(action, exemption, rationale)]],
  });
}

export async function undo() {
  if (state.pending) return;
  const choose = (view) => view.cards.find((card) => String(card.ends) === String(view.done.ends));
  const { done } = await step({}, { decision: { action: "undo" }, choose });
  if (done) tell(`Undone: ${told({ ...done, state: null })}`);
}

// A requirement that is left unanswered, or while it is still the most urgent, is passed over until all have had a turn.
export const next = () => go(() => {
  const { focus, next: entry } = state.view;
  if (!entry) setSkipped([]);
  else if (state.place.order === "urgent" && (lastAnswered !== focus.id || focus.is_ahead)) setSkipped([...new Set([...skipped(), focus.id])]);
  lastAnswered = null;
  return { focus: entry?.id ?? null };
});

export const turn = () => go(() => {
  const { side, focus, selected } = state.place;
  return { side: 1 - side, focus: selected, selected: selected && focus, listing: "", attributes: [] };
});

// From the history or a notice, to a pair or to a single requirement.
export function visit({ level, ends }) {
  const side = ends[state.place.side] === null ? 1 - state.place.side : state.place.side;
  const filters = level === state.place.level && side === state.place.side ? {} : { listing: "", attributes: [] };
  return go({ level, side, focus: ends[side], selected: ends[1 - side], ...filters });
}
