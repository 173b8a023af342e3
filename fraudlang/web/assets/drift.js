// The latest 24 hours of records, beside training.

const MOST_SOURCES = 10;
const driftVerdicts = () => ({
  steady: ["legitimate", "✓ No clear drift"],
  drifted: ["fraud", "▲ Drifted"],
  "too few": ["", `Too few to tell: under ${report.least_for_drift}`],
});
const hasDrifted = () =>
  [report.score_drift, report.word_drift].some((d) => d?.verdict === "drifted");

const driftChip = () => hasDrifted() && html("span.chip.fraud", "▲ drifted");

function driftCard(title, drift, ...parts) {
  const [classes, verdict] = driftVerdicts()[drift.verdict];
  return card("", [title, html(`span.chip.${classes}`, verdict)], parts);
}

function pairedBars(name, before, now, most) {
  const bar = (classes, share) =>
    html(`div.level.${classes}`, html("i", { "--size": share / (most || 1) }), percent(share));
  return [html("dt", name), html("dd", bar("before", before), bar("now", now))];
}

const barKey = () =>
  html(
    "p.key",
    html("span.level.before", html("i"), "training, held out"),
    html("span.level.now", html("i"), "latest"),
  );

function scoreDriftCard(drift) {
  const [before, now] = drift.shares;
  const edges = [0, ...drift.edges, 1];
  const most = largest([...before, ...now]);
  const ranges = now.map((share, place) =>
    pairedBars(`${edges[place]} to ${edges[place + 1]}`, before[place], share, most),
  );
  return driftCard(
    "Scores",
    drift,
    html(
      "div.stats",
      stat(percent(drift.flagged[1]), "flagged", `${percent(drift.flagged[0])} in training`),
      stat(
        thresholdText(drift.means[1]),
        "mean score",
        `${thresholdText(drift.means[0])} in training`,
      ),
      stat(whole(drift.events), drift.events === 1 ? noun() : plural(), "in these 24 hours"),
    ),
    barKey(),
    html("dl.levels", ranges),
    note(
      "Drift is when the odds of a flag, or those of the mean score, have doubled or halved, beyond ",
      `chance. More ${classWords().mass} can do that too, as can a rebalanced training file. `,
      "The bars need not ",
      "match: held-out scores came from models that had learned less, and tend to be less sure.",
    ),
  );
}

function wordDriftCard(drift) {
  const [before, now] = drift.unfamiliar;
  const words = drift.new_words.map(([word, count]) =>
    html("li.chip", html("bdi", word), html("b", whole(count))),
  );
  return driftCard(
    "Vocabulary",
    drift,
    html(
      "div.stats",
      stat(percent(now), "unfamiliar words", `${percent(before)} in training`),
      stat(whole(drift.events), "texts", "sampled from these 24 hours"),
    ),
    words.length > 0 && [
      html("h3", "Rare or absent in training, with the number of texts that use them now"),
      html("ul.words", words),
    ],
    note(
      "The mean share of a text's distinct words that training had seldom or never. Each training ",
      "text was measured against the others. Drift is a rise by a quarter, beyond chance.",
    ),
  );
}

function periodText({ start, end, sources }) {
  const named = sources.slice(0, MOST_SOURCES).map(([name, count]) => `${name} (${whole(count)})`);
  const others = sources.length - named.length;
  return (
    `The 24 hours from ${moment(start)} to ${moment(end)}, by each record's own time or else its ` +
    `first arrival, beside training. From ${named.join(", ")}` +
    (others ? ` and ${whole(others)} more. ` : ". ")
  );
}

function driftCards() {
  const { scored } = report.counts;
  const lacking = (title, why) => card("", title, note(scored ? why : "Nothing is scored yet."));
  const noWords = "The latest events have no words to compare.";
  const advice = "Figures from training may no longer hold. Review a sample, and train anew.";
  const { drift_period, latest_only } = report;
  const part = latest_only && `Only the ${whole(latest_only)} records scored last were read. `;
  return [
    drift_period &&
      html("p.lead", periodText(drift_period), part, hasDrifted() && html("b", advice)),
    report.score_drift
      ? scoreDriftCard(report.score_drift)
      : lacking("Scores", "There are no held-out scores, or no new ones, to compare."),
    report.kind === "text" &&
      (report.word_drift ? wordDriftCard(report.word_drift) : lacking("Vocabulary", noWords)),
  ];
}

if (!site.live) {
  const build = () => html("div.board.two", driftCards());
  addPage("drift", { tab: ["Drift", driftChip()], place: 70, build });
}
