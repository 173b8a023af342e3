// Accounts that are written alike, with the habits that they share side by side.

const NO_PROOF = "A likeness of style is a lead, and no proof that one person wrote both.";

const timesLikelier = (ratio) =>
  ratio !== null &&
  ` Such a likeness is ${ratio.toLocaleString("en")} times likelier from one writer than from two.`;

function habitsTable(habits, other) {
  const phrase = (text) => html("td", { dir: "auto" }, text);
  const line = ({ kind, habit, example, other_example, others_share }) => {
    const percent = others_share < 0.01 ? "under 1" : Math.round(100 * others_share);
    const spread = others_share !== null && `, in ${percent}% of others' texts`;
    const name = html("th", { scope: "row" }, html("bdi", habit), html("small", kind, spread));
    return html("tr", name, phrase(example), phrase(other_example));
  };
  const head = ["Habit", "This account", html("bdi", other)].map((name) => html("th", { scope: "col" }, name));
  return (
    habits.length > 0 && html("table.habits", html("thead", html("tr", head)), html("tbody", habits.map(line)))
  );
}

function styleLink(link) {
  const { known_account, known_source: source, known_id: id, known_key: key } = link;
  const nearest = linkTo("record", { source, id, key }, html("bdi", id));
  return [
    html(
      "p",
      `By ${counted(link.texts, "text")}, it writes like `,
      known_account ? [html("b", accountLink(known_account)), ", as in ", nearest] : ["confirmed fraud ", nearest],
      ".",
      timesLikelier(link.likelihood_ratio),
      ` It was compared with ${counted(link.writers, "known writer")}, ${moment(link.linked_at)}.`,
    ),
    habitsTable(link.habits, known_account ?? id),
    note(NO_PROOF),
  ];
}

function styleLinkCard(link) {
  const lapsed = !link.is_current && html("p", html("b", "A later comparison did not bear this out."));
  const title = `${link.is_current ? "Writes" : "Once seemed to write"} like a known fraudster`;
  return card("style-link", title, lapsed, styleLink(link));
}

function sameHandCard(alike) {
  const entry = ({ other_account, other_is_banned, likelihood_ratio, habits }) =>
    html(
      "li",
      html(
        "p",
        html("b", accountLink(other_account)),
        other_is_banned ? " (banned)." : ".",
        habits ? timesLikelier(likelihood_ratio) : " It is like another account of this group.",
      ),
      habits && habitsTable(habits, other_account),
    );
  const [{ hand, others, linked_at }] = alike;
  return card(
    "same-hand",
    `Seems one hand with ${counted(others, "other account")}`,
    html("ul.stacked", alike.map(entry)),
    note(`Hand ${hand} in the SQL view hands, found ${moment(linked_at)}. `, NO_PROOF),
  );
}
