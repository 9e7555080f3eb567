// The page's state, and the steps that change it.
import { $ } from "./dom.js";
import { placeInAddress, putInAddress, recall, remember } from "./place.js";
import { notify, post, tell } from "./server.js";

const POLL_MS = 2000;

export const state = {
  place: placeInAddress(),
  view: null, // the server's latest answer
  sizes: {}, // of the lists that the reviewer has lengthened or folded
  whole: [], // the code units that are shown in full, as [side, id]
  pending: 0,
};
let draw = null;
let latest = Promise.resolve();

export const selectedCard = () => state.view.cards.find((card) => card.id === state.place.selected);

// The requirements that `n` passes over, for each list.
const skippedKey = ({ level, side, mark }) => `skipped ${side} ${mark} ${level}`;
export const skipped = (place = state.place) => recall(skippedKey(place), []);
export const setSkipped = (ids) => remember(skippedKey(state.place), ids);

// Steps go out one after another, so that an older answer never paints over a newer one.
// `changes` may be a function, which runs when the step's turn has come. Resolves to the server's answer.
export function step(changes = {}, { decision = {}, choose = keepSelection, isReturn = false } = {}) {
  setPending(+1);
  const taken = latest.then(async () => {
    const place = { ...state.place, ...(typeof changes === "function" ? changes() : changes) };
    const isElsewhere = ["level", "side", "focus"].some((name) => place[name] !== state.place[name]);
    const sizes = isElsewhere ? { list: state.sizes.list } : state.sizes;
    const answer = await post("step", { ...place, sizes, whole: state.whole, skip: skipped(place), ...decision });
    if (answer.error) tell(answer.error, true);
    else show(answer, place, sizes, choose, isReturn);
    return answer;
  }).finally(() => setPending(-1));
  latest = taken.catch(() => {});
  return taken;
}

// To another requirement, or to one pair of it.
export function go(changes) {
  const cleared = () => ({ search: "", selected: null, ...(typeof changes === "function" ? changes() : changes) });
  return step(cleared);
}

export function resize(name, size) {
  state.sizes = { ...state.sizes, [name]: size };
  return step();
}

export function select(id) {
  state.place.selected = id;
  putInAddress(state.place, false);
  draw.selection();
}

// A card that was decided already is only ever selected on purpose.
function keepSelection(view, place) {
  const wanted = place.selected === null ? null : view.cards.find((card) => card.id === place.selected);
  return wanted ?? view.cards.find((card) => card.asks);
}

function show(view, place, sizes, choose, isReturn) {
  const before = state.view;
  const isNewPage = Boolean(before) && (before.level !== view.level || before.side !== view.side || before.focus.id !== view.focus.id);
  const selected = choose(view, place)?.id ?? null;
  Object.assign(state, { view, sizes, place: { ...place, ...view.filters, level: view.level, side: view.side, focus: view.focus.id, selected } });
  putInAddress(state.place, isNewPage && !isReturn);
  if (state.pending === 1) for (const id of ["listing", "search"]) $(id).value = state.place[id]; // else more has been typed
  if (isNewPage) for (const id of ["candidates", "focus-body"]) $(id).scrollTop = 0;
  if ($("message").className === "error") tell("");
  draw.view();
  draw.selection();
}

function setPending(change) {
  state.pending += change;
  document.body.ariaBusy = String(state.pending > 0);
}

// Follows colleagues' decisions and replaced exports. A card that has changed under the reviewer's hand is let go.
async function poll() {
  const started = performance.now();
  if (!document.hidden) {
    const { error, version } = await post("version");
    notify("connection", error ?? "", { isWarning: true });
    if (!error && !state.pending && version !== state.view?.version) {
      const before = state.view && selectedCard();
      await step({}, { choose: (view) => view.cards.find((card) => card.id === before?.id && card.seen === before.seen) });
    }
  }
  setTimeout(poll, Math.max(POLL_MS, 10 * (performance.now() - started))); // a large source tree is slow to look through
}

export function start(drawing) {
  draw = drawing;
  addEventListener("popstate", () => step(placeInAddress(), { isReturn: true }));
  step().then(() => setTimeout(poll, POLL_MS));
}
