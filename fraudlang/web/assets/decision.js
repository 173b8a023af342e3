// What was decided about a record, and why.

// Where neither the store nor a rule had a say, the page speaks of scores alone.
const showsRisk = site.live || report.items.some((item) => item.terms.length > 0 || item.is_ruled);

const isBlocked = (item) => item.action === "block";
const riskText = (item) => (item.risk === null ? "—" : scoreText(item.risk));
const scoreDiffers = (item) => item.score !== null && scoreText(item.score) !== riskText(item);
const actionChip = (item) => showsRisk && html(`span.chip.action.${item.action}`, item.action);

function riskFigure(item) {
  return html(
    `div.score.${item.flagged ? "flagged" : ""}.${showsRisk ? "risk" : ""}`,
    html("b", riskText(item)),
    showsRisk ? actionChip(item) : html("small", item.flagged ? "flagged" : "passed"),
    scoreDiffers(item) && html("small", `score ${scoreText(item.score)}`),
  );
}

function decisionInBrief(item) {
  if (item.score === null) return `No score (${item.status}).`;
  const threshold = `the threshold of ${thresholdText(report.threshold)}`;
  const ruled = { block: "Blocked", review: "Held for review", pass: "Passed" }[item.action];
  return [
    showsRisk ? "Risk " : "Score ",
    html("b", riskText(item)),
    scoreDiffers(item) && ` (score ${scoreText(item.score)})`,
    item.is_ruled
      ? `. ${ruled}, whatever ${threshold}.`
      : `, ${item.flagged ? "above" : "not above"} ${threshold}.`,
  ];
}

const reasonsCard = (item) =>
  showsRisk &&
  item.reasons &&
  card("reasons", "Reasons given when it was scored", html("p", { dir: "auto" }, item.reasons));
