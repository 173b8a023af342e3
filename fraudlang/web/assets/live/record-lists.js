// Records in a list: search results, similar records and the members of a group.

const accountLink = (name) => linkTo("account", { name }, html("bdi", name));
const recordLink = (record) => [
  linkTo("record", recordName(record), html("bdi", record.id)),
  " ",
  html("bdi.source", record.source),
];
const hasVerdict = (line) => standingVerdict(line) !== null;

function standingChip(line) {
  if (line.label === null) return null;
  const chip = labelChip(line.label, line.kind, hasVerdict(line) ? "judged" : "stored as");
  const reviewer = hasVerdict(line) && line.verdict.reviewer;
  return [chip, reviewer && html("bdi.source", `by ${reviewer}`)];
}

// `gist` stands in for the record's opening, and `control` goes before it all.
const recordEntry = (line, gist = line.headline, control = null) =>
  html(
    "li.record-entry",
    control,
    line.risk !== null || line.flagged ? riskFigure(line) : html("div.score.risk", "no score"),
    html(
      "div.gist",
      html(
        "div.names",
        linkTo("record", recordName(line), html("b", html("bdi", line.id))),
        html("bdi.source", line.source),
        line.account && html("span.source", "account ", accountLink(line.account)),
        line.time && html("span.source", moment(line.time)),
        line.is_edited_since && html("span.chip", "edited since"),
        standingChip(line),
      ),
      html("p", { dir: "auto" }, gist),
    ),
  );

const browseBoard = (...parts) => html("div.browse", parts);
