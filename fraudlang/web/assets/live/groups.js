// The members of an account, a campaign or a wave, and one verdict on many of them.

// Store a verdict and draw the page anew. What happened is told at its foot, beside Undo.
async function judgeAtOnce(body, done, problem) {
  const { visit } = current;
  const seen = new Set([...(body.records ?? []), ...(body.accounts ?? [])].map((judged) => judged.seen));
  try {
    const { verdicts } = await tell("verdicts", body);
    if (verdicts.some((verdict) => verdict && !seen.has(verdict.number))) announceStored(done);
    else announce("That verdict stood already, so nothing changed.");
  } catch (error) {
    const { conflicts } = error.answer ?? {};
    if (!conflicts && !isForgotten(error)) return refill(problem, problemLine(whyNotStored(error)));
    const who = new Set(conflicts?.map((conflict) => judgeName(conflict.verdict.reviewer)));
    const why = conflicts ? `${[...who].join(", ")} decided first` : "a record has been forgotten";
    announce(html("span.failed", `Nothing was stored: ${why}. Look again.`));
  }
  if (visit === current.visit) await showPage();
}

// What a verdict will do, with room for a reason, and the button that stores it.
function askToJudge(place, consequence, action, body, done) {
  const reason = html("input", { maxlength: 200 });
  const problem = html("div");
  const cancel = button("Cancel", () => refill(place));
  const send = () => judgeAtOnce({ ...body, reason: reason.value }, done, problem);
  const store = workButton(action, problem, send, "primary");
  const line = html("div.form-line", labelledField("Reason", reason), store, cancel);
  refill(place, html("p", consequence), line, problem);
  reason.focus();
}

function coverage(chosen, label, total) {
  const overturned = chosen.filter((member) => member.label === !label);
  const whose = new Set(
    overturned.map((member) => (hasVerdict(member) ? judgeName(member.verdict.reviewer) : "training file")),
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
  // What a fraud said before an edit may have been honest, so that is not ticked unasked.
  const boxes = members.map(({ id, label, is_edited_since }) => {
    const checked = label === null && !is_edited_since ? "" : null;
    return html("input", { type: "checkbox", "aria-label": `Include ${id}`, checked });
  });
  const named = (label) => labelName(label, members[0].kind);
  const propose = (label) => {
    const chosen = members.filter((_, place) => boxes[place].checked);
    if (!chosen.length) return refill(question, problemLine("Tick the records to judge."));
    const records = chosen.map(seenRecord);
    const what = `${counted(chosen.length, "record")} as ${named(label)}`;
    const told = coverage(chosen, label, total);
    askToJudge(question, told, `Judge ${whole(chosen.length)}`, { label, records }, `${what}.`);
  };
  const tickAll = (checked) => {
    for (const box of boxes) box.checked = checked;
    refill(question);
  };
  const having = (label) => whole(members.filter((member) => member.label === label).length);
  const entries = members.map((member, place) => recordEntry(member, member.headline, boxes[place]));
  const [yes, no] = verdictHeadings(members.some((member) => member.kind === "enron"));
  return card(
    "members",
    counted(total, "record"),
    note(`Shown: ${having(true)} ${yes}, ${having(false)} ${no}, ${having(null)} with no verdict.`),
    members.length > 0 &&
      html(
        "div.ways",
        [true, false].map((label) =>
          button(`Judge as ${named(label)}…`, () => propose(label), `${verdictName(label)}.sided`),
        ),
        button("Tick all", () => tickAll(true), "plain"),
        button("Tick none", () => tickAll(false), "plain"),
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
