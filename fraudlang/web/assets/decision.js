// What was decided about a record, and why.

// Where neither the store nor a rule had a say, the page speaks of scores alone.
const showsRisk = site.live || report.items.some((item) => item.terms.length > 0 || item.is_ruled);

const isBlocked = (item) => item.action === "block";
const riskText = (item) => (item.risk === null ? "—" : scoreText(item.risk, item.is_vote));
const scoreDiffers = (item) => item.score !== null && scoreText(item.score, item.is_vote) !== riskText(item);
const actionChip = (item) =>
  showsRisk && item.action && html(`span.chip.action.${item.action}`, item.action);

// A label in the words of its record's kind: to be of interest in the Enron case is no fraud.
function labelName(isFraud, kind) {
  if (kind !== "enron") return verdictName(isFraud);
  return isFraud ? "a person of interest" : "not a person of interest";
}

const labelChip = (isFraud, kind, how = "stored as") =>
  html(
    `span.chip.${verdictName(isFraud)}`,
    `${isFraud ? "✕" : "✓"} ${how} ${labelName(isFraud, kind)}`,
  );

function riskFigure(item) {
  return html(
    `div.score.${item.flagged ? "flagged" : ""}.${showsRisk ? "risk" : ""}`,
    html("b", riskText(item)),
    showsRisk ? actionChip(item) : html("small", item.flagged ? "flagged" : "passed"),
    scoreDiffers(item) && html("small", `score ${scoreText(item.score, item.is_vote)}`),
  );
}

function decisionInBrief(item) {
  if (item.score === null) return `No score (${item.status}).`;
  const threshold = `the threshold of ${thresholdText(item.threshold)}`;
  const ruled = { block: "Blocked", review: "Held for review", pass: "Passed" }[item.action];
  return [
    showsRisk ? "Risk " : "Score ",
    html("b", riskText(item)),
    scoreDiffers(item) && ` (score ${scoreText(item.score, item.is_vote)})`,
    item.is_ruled
      ? `. ${ruled}, whatever ${threshold}.`
      : `, ${item.flagged ? "above" : "not above"} ${threshold}.`,
  ];
}

const reasonsCard = (item) =>
  showsRisk &&
  item.reasons &&
  card("reasons", "Reasons given when it was scored", html("p", { dir: "auto" }, item.reasons));
