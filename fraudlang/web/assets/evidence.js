// The evidence for one score and its risk, laid out as a sum.

const SHOWN_COLUMNS = 12;

// Choose the weight that gets the full shade: neither one outlier, nor a weight that hardly counts.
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
  if (item.terms.length) terms.push(["what the store knew", sum(item.terms.map((t) => t.amount))]);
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

const ledgerLine = (classes, what, amount, most, figure = signed(amount)) =>
  html(
    `tr.${classes}`,
    { "--size": most === null ? 0 : Math.abs(amount) / (most || 1) },
    html("td.what", what),
    html("td.bar", most !== null && leaning(amount, most)),
    html("td.amount", figure),
  );

// From the score's log-odds, `start`, on to the risk's.
function riskLines(item, start, most) {
  const lines = item.terms.map(({ text, tied, amount }) => {
    const what = [html("bdi", text), tied && html("div.names.tied", otherRecord(tied))];
    return ledgerLine(`term.${side(amount)}`, what, amount, most);
  });
  const what = ["With what the store knew, a risk of ", html("b", riskText(item))];
  const total = start + sum(item.terms.map((term) => term.amount));
  return html("tbody.known", lines, ledgerLine("total", what, total, null));
}

function ledger(item) {
  const amounts = [...item.sentences, ...item.columns].map((line) => line.amount);
  const mostKnown = largest(item.terms.map((term) => term.amount));
  // Shares of votes and log-odds have no common scale.
  const most = Math.max(largest(amounts), item.is_vote ? 0 : mostKnown);
  const mostWord = fullShade(item);
  const figure = (amount) => (item.is_vote ? amount.toFixed(3) : signed(amount));
  const line = (classes, what, amount, bar = true) =>
    ledgerLine(classes, what, amount, bar ? most : null, figure(amount));
  const sentences = item.sentences.map((sentence) =>
    sentence.left_out
      ? line("aside", `${counted(sentence.left_out, "lighter sentence")} not shown`, sentence.amount)
      : line(
          `sentence.${side(sentence.amount)}`,
          html("div", { dir: "auto" }, shadedWords(sentence, mostWord)),
          sentence.amount,
        ),
  );
  const columns = item.columns.map(({ name, value, amount }) =>
    line(`column.${side(amount)}`, [html("bdi.name", name), " is ", html("bdi", value)], amount),
  );
  const rest = item.columns.slice(SHOWN_COLUMNS).map((column) => column.amount);
  if (rest.length > 1) {
    const hidden = columns.splice(SHOWN_COLUMNS);
    const more = button(`Show ${rest.length} more`, () => folded.replaceWith(...hidden), "plain");
    const folded = line("aside", more, sum(rest));
    columns.push(folded);
  }
  const score = html("b", scoreText(item.score, item.is_vote));
  const total = item.is_vote ? 0 : item.bias + sum(amounts);
  const ending = item.is_vote
    ? line("total", "The highest share is the score", item.score, false)
    : [
        line("aside", "The starting point, before any evidence", item.bias, false),
        line("total", ["Total, which makes a score of ", score], total, false),
      ];
  const known = item.terms.length > 0 && riskLines(item, total, item.is_vote ? mostKnown : most);
  return html("table.ledger", html("tbody", sentences, columns, ending), known);
}

function evidenceCard(item) {
  const unit = item.is_vote ? "share of votes for fraud" : "log-odds";
  const sample = (classes, text) => html(`span.word.strong.${classes}`, { "--size": 0.7 }, text);
  const key =
    item.kind === "text" && !item.is_vote
      ? [sample("raises", "towards fraud"), sample("lowers", "away from fraud")]
      : item.is_vote && sample("raises", "votes for fraud");
  const title = item.terms.length ? "Why this risk" : "Why this score";
  return html(
    "section.card",
    html("div.heading", html("h2", title), html("span.key", key, html("i", unit))),
    !item.is_vote && item.sentences.length > 6 && sumInBrief(item),
    item.by_passage &&
      note("Judged by its worst passage. The words in italics lie outside it, and add nothing."),
    ledger(item),
  );
}

// Show the raw text, folded if the evidence shows it already.
function textCard(item) {
  const title = "The text as it came";
  const text = [
    html("p.raw", { dir: "auto" }, item.text),
    item.is_cut && note("This is only its beginning. The SQL view events holds all of it."),
  ];
  if (item.score === null) return card("", title, text);
  return html("details.card", html("summary", html("h2", title)), text);
}

const fieldList = (fields) =>
  html(
    "dl.fields",
    fields.map(([name, value]) => [html("dt", name), html("dd", value)]),
  );

function itemDetails(item) {
  const title = item.kind === "text" ? "Other columns" : "The row as it came";
  return [
    item.escalation && escalationNotice(item.escalation),
    reasonsCard(item),
    site.live && relatedCard(item),
    item.edit && editCard(item),
    item.score !== null && evidenceCard(item),
    item.text?.trim() && textCard(item),
    item.arcs && card("", "The strongest sentence", arcDiagram(item.arcs)),
    item.kind === "text" && linksCard(item),
    item.fields.length > 0 && card("", title, fieldList(item.fields)),
  ];
}
