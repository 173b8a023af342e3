// The members of an account, a campaign or a wave, and one verdict on many of them.

// Store a verdict, then draw the page anew with what happened and a way to take it back.
async function judgeAtOnce(body, done) {
  const { visit } = current;
  const redraw = async (...message) => {
    if (visit !== current.visit) return;
    await showPage();
    const outcome = html("div.notice.stacked", { id: "outcome", role: "status" }, message);
    document.querySelector(".browse")?.prepend(outcome);
  };
  let verdicts;
  try {
    ({ verdicts } = await tell("verdicts", body));
  } catch (error) {
    if (error.status === 0) error.message += " It may not be stored: send it again.";
    if (!error.answer?.conflicts) throw error;
    const who = new Set(error.answer.conflicts.map((own) => own.verdict.reviewer ?? "somebody"));
    return redraw(`Nothing was stored: ${[...who].join(", ")} decided first. Here is what stands.`);
  }
  // An act has the number of its first new verdict.
  const seen = new Set([...(body.records ?? []), ...(body.accounts ?? [])].map((own) => own.seen));
  const numbers = verdicts.map((own) => own?.number).filter((own) => own && !seen.has(own));
  if (!numbers.length) return redraw("That verdict stood already, so nothing changed.");
  return redraw(undoableOutcome(done, Math.min(...numbers)));
}

function undoableOutcome(done, act) {
  const problem = html("div");
  const undo = async () => {
    const { restored, kept } = await tell("verdicts/undo", { act });
    await showPage();
    const since = kept.length > 0 && ` ${whole(kept.length)} judged again since, and left so.`;
    const message = [`Took back ${counted(restored.length, "verdict")}.`, since];
    const outcome = html("div.notice", { id: "outcome", role: "status" }, message);
    document.querySelector(".browse")?.prepend(outcome);
  };
  return [workButton("Undo", problem, undo), html("p", done), problem];
}

// What a verdict will do, with room for a reason, and the button that stores it.
function askToJudge(place, consequence, action, send) {
  const reason = html("input", { maxlength: 200 });
  const problem = html("div");
  const cancel = html("button", { type: "button", click: () => refill(place) }, "Cancel");
  const store = workButton(action, problem, () => send(reason.value), "primary");
  const line = html("div.form-line", labelledField("Reason", reason), store, cancel);
  refill(place, html("p", consequence), line, problem);
  reason.focus();
}

function coverage(chosen, label, total) {
  const overturned = chosen.filter((own) => own.label === !label);
  const whose = new Set(
    overturned.map((own) => (hasVerdict(own) ? (own.verdict.reviewer ?? "unnamed") : "training file")),
  );
  return [
    `This judges the ${counted(chosen.length, "ticked record")} as ${labelName(label, chosen[0].kind)}. `,
    overturned.length > 0 &&
      html("b", `It overturns ${counted(overturned.length, "verdict")} (${[...whose].join(", ")}). `),
    total > chosen.length && `It leaves out the other ${whole(total - chosen.length)}. `,
    "Records that have arrived since this page was loaded are not judged.",
  ];
}

function memberPager({ total, page, page_size }) {
  if (page === 1 && total <= page_size) return null;
  const to = (number, name) => linkTo(current.name, { ...current.values, page: number }, name);
  return html(
    "div.ways",
    page > 1 && to(page - 1, "Newer"),
    total > 0 && `Page ${page} of ${Math.ceil(total / page_size)}`,
    page * page_size < total && to(page + 1, "Older"),
  );
}

function membersCard(group) {
  const { members, total } = group;
  const question = html("div.stacked.question");
  const boxes = members.map(({ id, label }) =>
    html("input", { type: "checkbox", "aria-label": `Include ${id}`, checked: label === null ? "" : null }),
  );
  const propose = (label) => {
    const chosen = members.filter((_, place) => boxes[place].checked);
    if (!chosen.length) return refill(question, problemLine("Tick the records to judge."));
    const records = chosen.map((own) => ({ ...recordAddress(own), seen: own.verdict?.number }));
    const what = `${counted(chosen.length, "record")} as ${labelName(label, chosen[0].kind)}`;
    askToJudge(question, coverage(chosen, label, total), `Judge ${whole(chosen.length)}`, (reason) =>
      judgeAtOnce({ label, records, reason }, `Judged ${what}.`),
    );
  };
  const tickAll = (checked) => {
    for (const box of boxes) box.checked = checked;
    refill(question);
  };
  const button = (classes, name, click) => html(`button.${classes}`, { type: "button", click }, name);
  const having = (label) => whole(members.filter((own) => own.label === label).length);
  const entries = members.map((own, place) => recordEntry(own, own.headline, boxes[place]));
  return card(
    "members",
    counted(total, "record"),
    note(`Shown: ${having(true)} fraud, ${having(false)} legitimate, ${having(null)} with no verdict.`),
    members.length > 0 &&
      html(
        "div.ways",
        [true, false].map((label) =>
          button(`${verdictName(label)}.sided`, `Ticked are ${verdictName(label)}…`, () => propose(label)),
        ),
        button("plain", "Tick all", () => tickAll(true)),
        button("plain", "Tick none", () => tickAll(false)),
      ),
    question,
    // A question that was put about other ticks no longer holds.
    html("ul", { change: () => refill(question) }, entries),
    memberPager(group),
  );
}

async function campaignPage({ number, page }) {
  const group = await ask("campaign", { number, page });
  return browseBoard(
    card(
      "",
      `Campaign ${number}`,
      note("Copied wording or shared contacts tie these. That is no proof of one person behind all."),
      isLead() && html("p", linkTo("rules", { campaign: number }, "Make a rule from this campaign")),
    ),
    membersCard(group),
  );
}

addPage("campaign", { build: campaignPage });
