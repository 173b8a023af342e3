// One record's page, and the ways that lead on from a record.

const escalationNotice = ({ reviewer, escalated_at, note: remark }) =>
  html(
    "p.notice.escalation",
    html("b", "Escalated by ", html("bdi", reviewer)),
    ` on ${moment(escalated_at)}. `,
    html("bdi.raw", remark),
  );

function relatedCard(item) {
  const { source, id } = item;
  const similar = html("div.stacked");
  const findSimilar = async () => {
    refill(similar, note("Comparing…"));
    refill(similar, similarList(await ask("similar", recordName(item))));
  };
  const ways = [
    item.account && html("span", "Account ", accountLink(item.account)),
    item.campaigns.map(({ campaign, events }) =>
      linkTo("campaign", { number: campaign }, `Campaign ${campaign} (${counted(events, "event")})`),
    ),
    item.kind === "text" && workButton("Similar records", similar, findSimilar, "plain"),
    linkTo("case", { source, id }, "Case"),
  ];
  const latest = linkTo("record", { source, id }, "See the latest version.");
  return html(
    "section.card.related",
    item.is_replaced && html("p", html("b", "This version has been replaced. "), latest),
    html("div.ways", ways),
    similar,
  );
}

function similarList({ records, only_latest }) {
  const entry = (line) =>
    recordEntry(line, [html("span.source", `similarity ${line.similarity.toFixed(2)} `), line.headline]);
  return [
    records.length ? html("ul", records.map(entry)) : note("No other record shares its words."),
    only_latest && note(`Compared with the latest ${whole(only_latest)} events, and known frauds.`),
  ];
}

function editCard(item) {
  const { key, verdict, text, fields } = item.edit;
  const tags = { kept: "span", removed: "del", added: "ins" };
  const change = ([name, was, now]) => [name, [html("del", was), " ", html("ins", now)]];
  const earlier = linkTo("record", { ...recordName(item), key }, "the earlier version");
  return card(
    "edit",
    "Edited",
    note(
      ["Compared with ", earlier, ": ", html("del", "removed"), " ", html("ins", "added"), ". "],
      hasVerdict(item.edit) && labelChip(verdict.label, item.kind, "that one was judged"),
    ),
    text.length > 0 &&
      html("p.raw", { dir: "auto" }, text.map(([fate, words]) => html(tags[fate], words))),
    fields.length > 0 && fieldList(fields.map(change)),
    !text.length && !fields.length && note("What changed is not among the stored cells."),
  );
}

async function recordPage({ source, id, key }) {
  const item = await ask("record", { source, id, key });
  return html("div.record-page", verdictBar(item), html("div.cards", itemDetails(item)));
}

addPage("record", { build: recordPage });
