// The team: who judged how much, what was overturned, what is being missed, and appeals.

const TEAM_PERIODS = { 1: "24 hours", 7: "7 days", 30: "30 days", 90: "90 days", 365: "365 days" };

function reviewersCard({ reviewers, has_people }, days) {
  const change = (event) => go("team", { days: event.target.value });
  const periods = { [days]: `${days} days`, ...TEAM_PERIODS };
  const line = ({ reviewer, judged, fraud, overturned }) =>
    tableRow([
      html("bdi", judgeName(reviewer)),
      ...[judged, fraud, judged - fraud].map(whole),
      [whole(overturned), html("small", percent(overturned / judged))],
    ]);
  const names = ["Reviewer", "Judged", ...verdictHeadings(has_people).map(capitalised), "Overturned"];
  return card(
    "wide.named",
    "Reviewers",
    labelledField("In the last", html("select", { change }, optionsOf(periods, days))),
    reviewers.length ? table(names, reviewers.map(line)) : note("No verdict was given in this time."),
    note(
      "Each reviewer's last verdict on a record or account counts, unless they undid it. It is ",
      "overturned if somebody else's different verdict stands now. Few verdicts get a second look, ",
      "so this is no error rate.",
    ),
  );
}

function overturnedCard(overturned, total) {
  const said = (who, label, about) => [html("bdi", judgeName(who)), `: ${loggedName(label, about)}`];
  const line = ({ reviewer, label, by, label_now, reason, given_at, ...about }) =>
    tableRow([
      about.key ? recordLink(about) : ["account ", accountLink(about.account)],
      said(reviewer, label, about),
      [said(by, label_now, about), html("small", moment(given_at), reason && [", ", html("bdi", reason)])],
    ]);
  return card(
    "wide.worded",
    "Overturned verdicts",
    table(["Record", "Was", "Is now"], overturned.map(line)),
    total > overturned.length && note(`The latest ${overturned.length} of ${whole(total)}.`),
  );
}

function appealCard() {
  const id = html("input", { type: "text", required: "" });
  const source = html("input", { type: "text" });
  const submit = (event) => {
    event.preventDefault();
    go("case", { source: source.value.trim() || null, id: id.value.trim() });
  };
  const fields = [labelledField("Record's id", id), labelledField("Source (optional)", source)];
  return card(
    "wide",
    "An appeal",
    html("form.form-line", { submit }, fields, html("button", "Open the case")),
    note("A case has each version of the record, with its decisions and verdicts as they stood."),
  );
}

async function teamPage({ days = "7" }) {
  const [work, missed] = await Promise.all([ask("team", { days }), ask("queue/missed")]);
  const total = sum(work.reviewers.map((row) => row.overturned));
  return html(
    "div.board.narrow",
    reviewersCard(work, days),
    total > 0 && overturnedCard(work.overturned, total),
    card("wide", "What is being missed", missedEstimate(missed)),
    appealCard(),
  );
}

if (isLead()) addPage("team", { tab: "Team", place: 90, build: teamPage });
