// The riskiest accounts, and one account with its records.

const accountRisk = (risk) => (risk === null ? "—" : [0, 1].includes(risk) ? `${risk}` : scoreText(risk, false));

async function accountsPage() {
  const { accounts, is_whole } = await ask("accounts");
  const entry = ({ account, risk, records, reasons }) =>
    html(
      "li.record-entry",
      html("div.score", html("b", accountRisk(risk)), html("small", "risk")),
      html(
        "div.gist",
        html("div.names", html("b", accountLink(account)), html("span.source", counted(records, "record"))),
        html("p", reasons),
      ),
    );
  const none = ["No record has an account. Name its column with ", html("code", "--account"), "."];
  return browseBoard(
    card(
      "",
      "The riskiest accounts",
      !is_whole &&
        note(
          "This store is large, so these are ranked from the latest bans and frauds and the head ",
          ["of the queue. ", html("code", "fraudlang accounts"), " ranks all, and Search finds any."],
        ),
      accounts.length || !is_whole ? html("ul", accounts.map(entry)) : note(none),
    ),
  );
}

const BAN_MEANS =
  "From now on its records get a risk of at least 0.99. Those with no verdict count as known " +
  "fraud, which raises the risk of others that share their wording, contacts or style.";
const TRUST_MEANS =
  "From now on its records lose 4 in log-odds and have no ties, until one is confirmed as fraud.";
// By the label that each stores: the button, what will follow, and what has happened.
const ACCOUNT_VERDICTS = new Map([
  [true, ["Ban", BAN_MEANS, " is banned."]],
  [false, ["Trust", TRUST_MEANS, " is trusted."]],
  [null, ["Withdraw", "From now on its records are scored as any other account's.", " has no verdict now."]],
]);

function accountStanding({ verdict, summary }) {
  if (!hasVerdict({ verdict })) return "It is neither banned nor trusted.";
  const lapsed = summary?.is_banned === null && " A later fraud has ended that trust.";
  const by = `by ${judgeName(verdict.reviewer)}, ${moment(verdict.given_at)}`;
  const reason = verdict.reason && `: ${verdict.reason}`;
  return [html("b", verdict.label ? "Banned " : "Trusted "), by, reason, ".", lapsed];
}

async function accountPage({ name, page }) {
  const group = await ask("account", { name, page });
  const { summary, verdict } = group;
  const question = html("div.stacked.question");
  const accounts = [{ account: name, seen: verdict?.number }];
  const verdictButton = ([label, [action, consequence, done]]) => {
    const replaced = hasVerdict(group) && ` This replaces the verdict of ${judgeName(verdict.reviewer)}.`;
    const told = [consequence, " Its stored records keep their decisions and verdicts.", replaced];
    const yes = `Yes, ${action.toLowerCase()}`;
    const click = () => askToJudge(question, told, yes, { label, accounts }, [html("bdi", name), done]);
    return button(`${action}…`, click);
  };
  const isOpen = ([label]) => (label === null ? hasVerdict(group) : label !== summary?.is_banned);
  return browseBoard(
    card(
      "",
      ["Account ", html("bdi", name)],
      summary &&
        html(
          "div.ways.figures",
          stat(accountRisk(summary.risk), "risk"),
          stat(whole(summary.confirmed_fraud), "confirmed fraud"),
          stat(whole(summary.flagged), "flagged"),
          stat(whole(summary.cleared), "cleared"),
        ),
      summary?.ties > 0 && note(summary.reasons),
      html("p", { id: "standing" }, accountStanding(group)),
      html("div.ways", [...ACCOUNT_VERDICTS].filter(isOpen).map(verdictButton)),
      question,
    ),
    group.link && styleLinkCard(group.link),
    group.alike.length > 0 && sameHandCard(group.alike),
    membersCard(group),
  );
}

addPage("accounts", { tab: "Accounts", place: 30, build: accountsPage });
addPage("account", { build: accountPage });
