// Growing groups of like texts.

const WAVE_PERIODS = { "1h": "1 hour", "6h": "6 hours", "24h": "24 hours", "7d": "7 days", "30d": "30 days" };
const KEYS_FOR_A_RULE = 100; // they must fit in an address

const waveEntry = ({ id, words, size, unjudged, flagged, fraud, before, example, contacts }) =>
  html(
    "li.record-entry",
    html("div.score", html("b", whole(size)), html("small", "events")),
    html(
      "div.gist",
      linkTo("wave", { id, words }, html("b", html("bdi", words || "A wave"))),
      note(
        `${whole(unjudged)} with no verdict, ${whole(flagged)} flagged, ${whole(fraud)} fraud. `,
        `${whole(before)} like it among the earlier events sampled. `,
        contacts,
      ),
      html("p", { dir: "auto" }, example),
    ),
  );

async function wavesPage({ since = "24h", source }) {
  const { waves, period, only_latest, sources } = await ask("waves", { since, source });
  const menu = (title, name, options, chosen) => {
    const change = ({ target }) => go("waves", { since, source, [name]: target.value || null });
    return labelledField(title, html("select", { change }, optionsOf(options, chosen)));
  };
  return browseBoard(
    card(
      "",
      "Waves: growing groups of like texts",
      html(
        "div.form-line",
        menu("Period", "since", { [since]: since, ...WAVE_PERIODS }, since),
        menu("Source", "source", { "": "All", ...byOwnName(sources) }, source ?? ""),
      ),
      note(
        period ? `From ${moment(period[0])} to ${moment(period[1])}. ` : "No texts have been scored. ",
        only_latest && `Only the latest ${whole(only_latest)} events were read. `,
        period && !waves.length && "No wave waits for a verdict.",
      ),
      html("ul", waves.map(waveEntry)),
    ),
  );
}

async function wavePage({ id, words, page }) {
  const group = await ask("wave", { id, page });
  const suspects = group.members.filter((member) => member.label !== false).slice(0, KEYS_FOR_A_RULE);
  const keys = suspects.map((member) => member.key).join();
  return browseBoard(
    card(
      "",
      ["Wave", words && [": ", html("bdi", words)]],
      note(`Its members as of ${moment(group.found_at)}, with today's verdicts. Alike is not guilty.`),
      isLead() && keys && html("p", linkTo("rules", { keys }, "Make a rule from this wave")),
    ),
    membersCard(group),
  );
}

addPage("waves", { tab: "Waves", place: 40, build: wavesPage });
addPage("wave", { build: wavePage });
