// The parts that a lead's forms share.

const labelledField = (name, control, hint) =>
  html("label.labelled", html("span", name), control, hint && html("small", hint));

const optionsOf = (names, chosen) =>
  Object.entries(names).map(([value, name]) =>
    html("option", { value, selected: value === chosen ? "" : null }, name),
  );

const byOwnName = (names) => Object.fromEntries(names.map((name) => [name, name]));
const titlesOf = (table) =>
  Object.fromEntries(Object.entries(table).map(([key, [title]]) => [key, title]));

const problemLine = (text) => html("p.problem-line", { role: "alert" }, text);

// Do something that the service may refuse, and then say so in `place`.
async function orSayWhy(place, work) {
  try {
    await work();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    refill(place, problemLine(error.message));
  }
}

// A button that is off while it works, so that a double click acts once.
function workButton(name, place, work, classes = "") {
  const click = async () => {
    control.disabled = true;
    await orSayWhy(place, work);
    control.disabled = false;
  };
  const control = button(name, click, classes);
  return control;
}

// A button for something drastic, which first turns into a question.
function askingButton(name, question, work) {
  const place = html("span.asking");
  const rest = () => refill(place, button(name, askFirst));
  function askFirst() {
    const cancel = button("Cancel", rest);
    refill(place, question, workButton(`Yes, ${name.toLowerCase()}`, place, work, "primary"), cancel);
    cancel.focus();
  }
  return rest();
}
