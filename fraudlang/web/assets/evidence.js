// The evidence for one score, laid out as a sum.

const SHOWN_COLUMNS = 12;

// One outlier must not wash out the rest, nor may words that hardly count stand out.
function fullShade(item) {
  const sizes = item.sentences.flatMap((line) => line.weights ?? []).map(Math.abs);
  return Math.max(0.05, sizes.sort((a, b) => b - a)[Math.floor(sizes.length / 80)] ?? 0);
}

// The sum in one line, since a long event's total is far down the page.
function sumInBrief(item) {
  const parts = { sentences: item.sentences, columns: item.columns };
  const terms = Object.entries(parts)
    .filter(([, lines]) => lines.length)
    .map(([name, lines]) => [name, sum(lines.map((line) => line.amount))]);
  terms.push(["starting point", item.bias]);
  const total = signed(sum(terms.map(([, amount]) => amount)));
  const told = terms.map(([name, amount]) => `${name} ${signed(amount)}`).join(", ");
  return note(`In all ${total}: ${told}.`);
}

function shadedWords({ gaps, words, weights }, most) {
  return words.map((word, place) => {
    const weight = weights[place];
    if (weight === null) return [gaps[place], html("span.word.outside", word)];
    const size = Math.min(1, Math.abs(weight) / most);
    const classes = size < 0.2 ? "" : `${side(weight)}.${size > 0.6 ? "strong" : ""}`;
    const shade = { "--size": size, title: signed(weight, 3) };
    return [gaps[place], html(`span.word.${classes}`, shade, word)];
  });
}

function ledger(item) {
  const amounts = [...item.sentences, ...item.columns].map((line) => line.amount);
  const most = largest(amounts);
  const mostWord = fullShade(item);
  const line = (classes, what, amount, bar = true) =>
    html(
      `tr.${classes}`,
      { "--size": bar ? Math.abs(amount) / (most || 1) : 0 },
      html("td.what", what),
      html("td.bar", bar && leaning(amount, most)),
      html("td.amount", report.is_vote ? amount.toFixed(3) : signed(amount)),
    );
  const sentences = item.sentences.map((own) =>
    own.left_out
      ? line("aside", `${counted(own.left_out, "lighter sentence")} not shown`, own.amount)
      : line(
          `sentence.${side(own.amount)}`,
          html("div", { dir: "auto" }, shadedWords(own, mostWord)),
          own.amount,
        ),
  );
  const columns = item.columns.map(({ name, value, amount }) =>
    line(`column.${side(amount)}`, [html("bdi.name", name), " is ", html("bdi", value)], amount),
  );
  const rest = item.columns.slice(SHOWN_COLUMNS).map((own) => own.amount);
  if (rest.length > 1) {
    const hidden = columns.splice(SHOWN_COLUMNS);
    const unfold = { type: "button", click: () => folded.replaceWith(...hidden) };
    const more = html("button.plain", unfold, `Show ${rest.length} more`);
    const folded = line("aside", more, sum(rest));
    columns.push(folded);
  }
  const score = html("b", scoreText(item.score));
  const ending = report.is_vote
    ? line("total", "The highest share is the score", item.score, false)
    : [
        line("aside", "The starting point, before any evidence", item.bias, false),
        line("total", ["Total, which makes a score of ", score], item.bias + sum(amounts), false),
      ];
  return html("table.ledger", html("tbody", sentences, columns, ending));
}

function evidenceCard(item) {
  const unit = report.is_vote ? "share of votes for fraud" : "log-odds";
  const sample = (classes, text) => html(`span.word.strong.${classes}`, { "--size": 0.7 }, text);
  const key =
    report.kind === "text" && !report.is_vote
      ? [sample("raises", "towards fraud"), sample("lowers", "away from fraud")]
      : report.is_vote && sample("raises", "votes for fraud");
  return html(
    "section.card",
    html("div.heading", html("h2", "Why this score"), html("span.key", key, html("i", unit))),
    !report.is_vote && item.sentences.length > 6 && sumInBrief(item),
    item.by_passage &&
      note("Judged by its worst passage. The words in italics lie outside it, and add nothing."),
    ledger(item),
  );
}

function itemDetails(item) {
  const fields = item.fields.map(([name, value]) => [html("dt", name), html("dd", value)]);
  return [
    evidenceCard(item),
    item.arcs && card("", "The strongest sentence", arcDiagram(item.arcs)),
    report.kind === "text" && linksCard(item),
    fields.length > 0 &&
      card("", item.arcs ? "Other columns" : "The row as it came", html("dl.fields", fields)),
  ];
}
