// Users' text only ever enters the page as text nodes.
export const $ = (id) => document.getElementById(id);

export function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children.flat().filter(Boolean));
  return element;
}

export const fill = (element, ...children) => element.replaceChildren(...children.flat().filter(Boolean));

export function key(name) {
  const element = make("kbd", "", name);
  element.ariaHidden = "true";
  return element;
}

// `name` lets the keyboard's focus find the button again after the page is drawn anew.
export function button(label, action, className = "", name = "") {
  const element = make("button", className, label);
  if (name) element.dataset.name = name;
  element.addEventListener("click", (event) => { event.stopPropagation(); action(event); });
  return element;
}

// For whatever saves a decision: the second half of a double click would meet the next, unread pair.
export const singleClick = (action) => (event) => event.detail > 1 || action(event);

export function keepingFocus(draw) {
  const name = document.activeElement?.dataset.name;
  draw();
  if (name) document.querySelector(`[data-name="${CSS.escape(name)}"]`)?.focus({ preventScroll: true });
}

export const tag = (label, tone = "") => make("span", `tag ${tone}`, label);

// No list ends silently.
export function showMore(shown, total, more, name) {
  return shown < total && button(`Show more (${shown} of ${total} shown)`, more, "link", `more ${name}`);
}

for (const closer of document.querySelectorAll("[data-closes]")) {
  closer.addEventListener("click", () => closer.closest("dialog").close());
}
