// Linked events. Each kind of link is different evidence, so each has its own list.

const LINK_KINDS = {
  wording: "Copied wording",
  contact: "Shared contact details",
  style: "Similar style",
};
const itemsByKey = new Map(report?.items.map((item) => [item.key, item]));

// Another record's id and source. The id leads there if this file holds it.
function otherRecord({ key, id, source }) {
  if (site.live) {
    return [linkTo("record", { source, id, key }, html("b", id)), html("bdi.source", source)];
  }
  const other = itemsByKey.get(key);
  const name = other ? button(id, () => jumpTo(other), "plain") : html("b", id);
  return [name, html("bdi.source", source)];
}

function linkLine(link) {
  return html(
    "li",
    otherRecord(link),
    link.label !== null && labelChip(link.label, "text", "confirmed"),
    html("bdi", link.detail),
    html("p.opening", { dir: "auto" }, link.opening),
  );
}

function writerLine({ author, ratio }) {
  const times = ratio >= 1e6 ? "over a million" : Number(ratio.toPrecision(2)).toLocaleString("en");
  const odds = `: this style is ${times} times likelier from that writer than from another.`;
  return html("p", "Writes like ", html("b", html("bdi", author)), odds);
}

function linksCard(item) {
  const groups = Object.entries(LINK_KINDS).flatMap(([kind, title]) => {
    const links = item.links.filter((link) => link.kind === kind);
    const writers = kind === "style" ? item.writers : [];
    if (!links.length && !writers.length) return [];
    const more = links.length ? links[0].of_kind - links.length : 0;
    return html(
      `div.links.${kind}`,
      html("h3", title),
      writers.map(writerLine),
      html("ul", links.map(linkLine)),
      more > 0 && note(`And ${whole(more)} more, in the SQL view linked_events.`),
    );
  });
  const caution = groups.length
    ? "A link is a lead, and no proof that one person is behind both."
    : ["None stored. ", html("code", "fraudlang link"), " looks for them."];
  const campaigns = item.campaigns.map(({ campaign, events, frauds }) =>
    html(
      "p.campaign",
      `One of ${whole(events)} in `,
      linkTo("campaign", { number: campaign }, `campaign ${campaign}`),
      `, ${whole(frauds)} of them confirmed as fraud.`,
    ),
  );
  return card("", "Linked events", campaigns, groups, note(caution));
}
