// A record's case: every version, decision and verdict as it stood, to print for an appeal.

const exactTime = (stamp) => `${new Date(stamp).toISOString().slice(0, 19).replace("T", " ")} UTC`;
const statedFields = (pairs) => fieldList(pairs.filter(([, value]) => value));

// A printed case goes to the person who appeals, so it names no other record or account.
const QUOTED_NAME = /(?<=confirmed fraud|record|account)( '(?:[^'\\]|\\.)*'| "(?:[^"\\]|\\.)*")/;
const namesUnprinted = (text) =>
  text?.split(QUOTED_NAME).map((part, place) => (place % 2 ? html("span.unprinted", part) : part));

function caseDecision(decision, { is_vote, status }) {
  const { decided_at, model, score, risk, action, reasons, evidence, terms } = decision;
  const figure = (value) => value !== null && scoreText(value, is_vote);
  const limit = (value) => value !== null && thresholdText(value);
  const line = (what, amount) => ledgerLine("", html("bdi", what), amount, null, signed(amount, 3));
  const other = (term) => term.other_id && html("span.unprinted", ` (${term.other_id} in ${term.other_source})`);
  const total = sum([...evidence, ...terms].map((term) => term.contribution));
  const lines = [
    evidence.map((term) => line(term.detail ?? "The starting point", term.contribution)),
    terms.map((term) => line([term.kind, term.detail && [": ", namesUnprinted(term.detail)], other(term)], term.contribution)),
    !is_vote && ledgerLine("total", "The risk, in log-odds", total, null, signed(total, 3)),
  ];
  return [
    html("h3", `Decision of ${exactTime(decided_at)}: ${action ?? "none"}`),
    statedFields([
      ["Model", model],
      ["Score", figure(score) || `none (${status})`],
      ["Risk", figure(risk)],
      ["Threshold then", limit(decision.threshold)],
      ["Blocking from", limit(decision.block_threshold)],
      ["Reasons", namesUnprinted(reasons)],
    ]),
    score !== null && html("table.ledger", html("tbody", lines)),
  ];
}

function caseVerdict({ label, reviewer, reason, note: remark, given_at, account, stands }, kind) {
  const word = loggedName(label, { account, kind });
  return html(
    "li",
    html("b", account ? `Account ${word}` : word),
    ` by ${judgeName(reviewer)}, ${exactTime(given_at)}. `,
    html("span.chip", stands ? "stands" : "replaced"),
    reason && html("p", "Reason: ", html("bdi", reason)),
    remark && html("p.raw", "Note: ", html("bdi", remark)),
  );
}

function caseVersion(version, place, all) {
  const { account, time, description, fields, decisions, verdicts, kind } = version;
  return card(
    "",
    linkTo("record", recordName(version), `Version ${place + 1} of ${all.length}`),
    statedFields([["Account", account], ["Time", time && exactTime(time)], ...fields]),
    description && html("p.raw", { dir: "auto" }, description),
    decisions.length ? decisions.map((decision) => caseDecision(decision, version)) : note("Never scored."),
    version.link && html("div.unprinted", html("h3", "Shared habits"), styleLink(version.link)),
    html("h3", "Verdicts"),
    verdicts.length ? html("ul.stacked", verdicts.map((verdict) => caseVerdict(verdict, kind))) : note("None."),
  );
}

async function casePage({ source, id }) {
  const versions = await ask("case", { source, id });
  return html(
    "div.browse.case",
    html(
      "div.heading",
      html("h2", "Case of ", html("bdi", id), " in ", html("bdi", versions[0].source)),
      button("Print", () => print()),
    ),
    note(`Drawn up ${exactTime(Date.now())}. In print, other people's records and accounts are not named.`),
    versions.map(caseVersion),
  );
}

addPage("case", { build: casePage });
