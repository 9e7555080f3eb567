// The dialog that asks why. What was typed is kept until it has been saved.
import { $, button, fill, singleClick } from "./dom.js";
import { recall, remember } from "./place.js";

// Each choice is a label and a function that saves. With a single choice, Enter takes it.
export function askWhy({ question, about, earlier, choices, isRequired = false }) {
  const [field, draft] = [$("rationale"), `draft ${JSON.stringify(about.ends)}`];
  let isSaving = false;

  async function take(save) {
    if (isSaving) return;
    if (isRequired && !field.value.trim()) {
      $("dialog-error").textContent = "This needs a rationale.";
      return;
    }
    isSaving = true;
    const { error, is_stale: isStale } = await save(field.value);
    isSaving = false;
    if (!error) remember(draft, null);
    if (!error || isStale) $("dialog").close(); // what has changed is on the page behind it
    else $("dialog-error").textContent = error;
  }

  const buttons = choices.map(([label, save]) => button(label, singleClick(() => take(save)), choices.length > 1 ? "" : "primary"));
  $("question").textContent = question;
  $("dialog-error").textContent = "";
  fill($("choices"), buttons);
  field.value = recall(draft, earlier ?? "");
  field.oninput = () => remember(draft, field.value);
  field.onkeydown = (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    if (choices.length > 1) buttons[0].focus();
    else take(choices[0][1]);
  };
  $("dialog").showModal();
}
