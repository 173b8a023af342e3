// The rules, and a form that adds one once its test has been seen.
// #rules?phrase=, or any other kind of condition, fills the form. #rules?campaign=N and
// #rules?keys=KEY,KEY (the `key` of up to 500 events, such as a wave's) suggest conditions.

const RULE_KINDS = {
  phrase: ["Phrase", "registration fee"],
  triple: ["Triple", "obj pay*|wire fee|deposit"],
  contact: ["Contact", "jobs@example.com"],
  account: ["Account", "seller-41"],
  campaign: ["Campaign", "7"],
  where: ["Column", "country=US"],
};
const RULE_ACTIONS = { review: "Send to review", block: "Block", allow: "Allow" };

const conditionPairs = (conditions) =>
  Object.keys(RULE_KINDS).flatMap((kind) => (conditions[kind] ?? []).map((value) => [kind, value]));

function conditionLine(kind, value, changed) {
  const names = titlesOf(RULE_KINDS);
  const hint = () => (input.placeholder = RULE_KINDS[menu.value][1]);
  const menu = html("select", { "aria-label": "Kind", change: hint }, optionsOf(names, kind));
  const input = html("input", { type: "text", value, "aria-label": "Condition", maxlength: 1000 });
  const drop = { type: "button", "aria-label": "Drop it", click: () => (line.remove(), changed()) };
  const line = html("div.condition", menu, input, html("button", drop, "✕"));
  hint();
  return line;
}

function ruleTrial(trial) {
  const hits = trial.fraud + trial.legitimate + trial.unjudged;
  const line = ({ label, kind, score, detail, ...record }) =>
    tableRow([
      recordLink(record),
      label === null ? "none" : html(`span.chip.${verdictName(label)}`, labelName(label, kind)),
      score === null ? "" : scoreText(score),
      html("bdi", detail),
    ]);
  const names = [...verdictHeadings(trial.has_people), "unjudged"];
  return [
    html("h3", `It would have hit ${whole(hits)} of ${counted(trial.records, "record")}`),
    html(
      "div.stats",
      ["fraud", "legitimate", "unjudged"].map((key, place) => stat(whole(trial[key]), names[place])),
    ),
    trial.is_sample &&
      note(
        "The store is large, so these are its latest records, with judged and labelled ones. ",
        ["The command ", html("code", "fraudlang rule test"), " tries them all."],
      ),
    trial.gaps.map((gap) => note(gap)),
    hits > 0 && html("div.worded", table(["Record", "Verdict", "Score", "It"], trial.hits.map(line))),
    hits > trial.hits.length && note(`${whole(trial.hits.length)} of the hits are listed.`),
  ];
}

// What the test says against the action.
function ruleCaution(trial, action) {
  const [yes, no] = verdictHeadings(trial.has_people);
  const [count, name] = action === "allow" ? [trial.fraud, yes] : [trial.legitimate, no];
  const would = { allow: "let through", block: "blocked", review: "sent to review" }[action];
  const text = `It would have ${would} ${counted(count, "record")} known to be ${name}.`;
  return count > 0 && problemLine(text);
}

function ruleAdding(conditions, trial) {
  const name = html("input", { type: "text", maxlength: 100, required: "" });
  const until = html("input", { type: "date", min: new Date().toISOString().slice(0, 10) });
  const warn = () => refill(said, ruleCaution(trial, action.value));
  const action = html("select", { change: warn }, optionsOf(RULE_ACTIONS));
  const said = html("div");
  const add = async () => {
    if (!(name.reportValidity() && until.reportValidity())) return;
    const rule = { name: name.value, action: action.value, until: until.value || null, conditions };
    await tell("rules/add", rule);
    if (location.hash === "#rules") showPage();
    else go("rules");
  };
  return [
    html(
      "div.form-line",
      labelledField("Name", name),
      labelledField("Action", action),
      labelledField("Last day, in UTC (optional)", until),
      workButton("Add the rule", said, add, "primary"),
    ),
    warn(),
    note("It acts on what is scored from now on. Earlier decisions stay."),
  ];
}

// Gives the card, and a function that fills it with conditions and tests them.
function ruleForm() {
  const [lines, result] = [html("div.conditions"), html("div.stacked", { id: "trial" })];
  let edits = 0;
  // A test holds only for the conditions that it was made with.
  const changed = () => (edits++, refill(result));
  const addLine = ([kind, value]) => lines.append(conditionLine(kind, value, changed));
  const test = () =>
    orSayWhy(result, async () => {
      const [conditions, tested] = [{}, ++edits];
      for (const [menu, input] of [...lines.children].map((line) => line.children)) {
        if (input.value.trim()) (conditions[menu.value] ??= []).push(input.value);
      }
      if (!Object.keys(conditions).length) return refill(result, problemLine("Give a condition."));
      refill(result, note("Testing…"));
      const trial = await tell("rules/test", { conditions });
      if (tested !== edits) return;
      refill(result, ruleTrial(trial), isLead() && ruleAdding(conditions, trial));
    });
  addLine(["phrase", ""]);
  const form = html(
    "form.stacked",
    { input: changed, submit: (event) => (event.preventDefault(), test()) },
    lines,
    html(
      "div.form-line",
      html("button.primary", "Test"),
      button("Another condition", () => addLine(["phrase", ""])),
    ),
    note("Different kinds must all hold. Several of one kind are alternatives."),
  );
  const tryOut = (pairs) => {
    refill(lines);
    pairs.forEach(addLine);
    return test();
  };
  return [card("wide", isLead() ? "New rule" : "Try a rule", form, result), tryOut];
}

function ruleSuggestions({ campaign, keys }, tryOut) {
  const place = html("div.stacked", { id: "suggestions" }, note("Looking…"));
  const line = ({ kind, condition, inside, fraud, legitimate, unjudged }) =>
    tableRow([
      [
        button(condition, () => tryOut([[kind, condition]]), "plain"),
        [" ", html("span.source", kind)],
      ],
      ...[inside, fraud, legitimate, unjudged].map(whole),
    ]);
  orSayWhy(place, async () => {
    const found = await tell("rules/suggest", campaign ? { campaign } : { keys: keys.split(",") });
    if (!found.conditions.length) return refill(place, note("Nothing sets these texts apart."));
    const names = ["Condition", `Of these ${whole(found.size)}`, "Fraud", "Legitimate", "Unjudged"];
    refill(
      place,
      html("div.named", table(names, found.conditions.map(line))),
      note(
        "Choose one to test it. The last three columns count its hits by verdict, in ",
        found.is_sample ? "the latest and the judged texts." : "all stored texts.",
      ),
    );
  });
  return card("wide", `What sets ${campaign ? `campaign ${campaign}` : "this wave"} apart`, place);
}

function ruleList(rules, tryOut) {
  if (!rules.length) return card("wide", "Rules", note("There are none yet."));
  const entry = ({ name, action, conditions, author, added_at, until, in_force }) => {
    const pairs = conditionPairs(conditions);
    const remove = () => tell("rules/remove", { name }).then(showPage);
    const tone = { block: "fraud", allow: "legitimate" }[action] ?? "";
    return html(
      "li",
      html(
        "div",
        html("b", html("bdi", name)),
        html(`span.chip.${in_force ? tone : ""}`, in_force ? action : `${action}, expired`),
        pairs.map(([kind, value]) => html("p", html("span.source", `${kind} `), html("bdi", value))),
        note(`Added by ${judgeName(author)}, ${moment(added_at)}.`, until && ` Until ${until}.`),
      ),
      html(
        "div.form-line",
        button("Test again", () => tryOut(pairs)),
        isLead() && askingButton("Remove", "Remove it for good?", remove),
      ),
    );
  };
  return card("wide", "Rules", html("ul.entries", { id: "rule-list" }, rules.reverse().map(entry)));
}

async function rulesPage(values) {
  const rules = await ask("rules");
  const [form, fill] = ruleForm();
  const tryOut = (pairs) => fill(pairs).then(() => form.scrollIntoView({ block: "start" }));
  const given = Object.entries(values).filter(([kind]) => Object.hasOwn(RULE_KINDS, kind));
  if (given.length) fill(given);
  return html(
    "div.board.narrow",
    Boolean(values.campaign || values.keys) && ruleSuggestions(values, tryOut),
    form,
    ruleList(rules, tryOut),
  );
}

addPage("rules", { tab: "Rules", place: 50, build: rulesPage });
