// Talking to `tracefit review`, and telling the reviewer how that went.
import { $, button, fill, make } from "./dom.js";

const GONE = "tracefit review does not answer. If it was stopped, start it again and open the address that it prints.";

// Resolves to the server's answer, or to { error }.
export async function post(path, body = {}) {
  try {
    const headers = { "Content-Type": "application/json" };
    return await (await fetch(path, { method: "POST", headers, body: JSON.stringify(body) })).json();
  } catch {
    return { error: body.action ? `This answer may not be saved. ${GONE}` : GONE };
  }
}

export function tell(text, isError = false) {
  $("message").textContent = text;
  $("message").className = isError ? "error" : "";
}

// A notice stays until it is dismissed, or replaced by one on the same subject. An empty text removes it.
const notices = new Map();

export function notify(subject, text, { isWarning = false, offer = null } = {}) {
  if ((notices.get(subject)?.text ?? "") === text) return;
  const element = make("div", isWarning ? "warning" : "", make("span", "", text), offer,
    button("Dismiss", () => { element.hidden = true; }, "link"));
  if (text) notices.set(subject, { text, element });
  else notices.delete(subject);
  fill($("notice"), [...notices.values()].map((notice) => notice.element));
}
