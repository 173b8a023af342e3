// How a record is named in a queue's list and above its evidence, live or exported.

function recordChips(item) {
  const tied = item.links.some((link) => link.label);
  return [
    item.label !== null && labelChip(item.label, item.kind),
    item.links.length + item.writers.length > 0 &&
      html("span.chip", tied ? "linked to fraud" : "linked"),
  ];
}

const entryParts = (item, chips) => [
  riskFigure(item),
  html(
    "div.gist",
    html("div.names", html("bdi.id", item.id), html("bdi.source", item.source), chips),
    html("p", { dir: "auto" }, item.headline),
  ),
];

const recordTitle = (item) =>
  html(
    "div.title",
    html(
      "div.names",
      html("h2", html("bdi", item.id)),
      html("bdi.source", item.source),
      actionChip(item),
      recordChips(item),
    ),
    note(
      decisionInBrief(item),
      item.numbered && " The id is a row number, which another file would reuse.",
    ),
  );

// On a narrow screen the list and the evidence take turns.
const showDetail = (shown) => byId("view-queue").classList.toggle("reading", shown);
