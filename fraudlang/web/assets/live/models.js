// The Model and Drift pages of each served model. The export's code draws their cards.

let lastModel = site.models[0]; // so that both tabs show the same one

function modelPicker(page, model) {
  const change = (event) => go(page, { model: event.target.value });
  return labelledField("Model", html("select", { change }, optionsOf(byOwnName(site.models), model)));
}

// `draw(model, ...answers)` gives the cards. The answers are those of the routes in `more`.
function addModelPage(page, { tab, place, board, more = [], draw }) {
  async function build({ model = lastModel }) {
    const { visit } = current;
    if (!site.models.length) return html("p.empty", "No model is served.");
    const [found, ...answers] = await Promise.all(["model", ...more].map((route) => ask(route, { model })));
    if (visit !== current.visit) return null;
    [report, lastModel] = [found, model];
    const drifted = page !== "drift" && hasDrifted() && linkTo("drift", { model }, driftChip());
    const live = html("p", html("b", report.model), " is live. ", report.decision, " ", drifted);
    const head = html("div.wide.form-line.model-head", modelPicker(page, model), live);
    return html(board, head, draw(model, ...answers));
  }
  addPage(page, { tab, place, build, leave: () => (report = null) });
}

function liveModelCards(model, history) {
  const [form, tryOut] = thresholdFormCard(model);
  const offer = (threshold) =>
    button("See its effect", () => tryOut(threshold));
  return modelCards(offer, [form, versionsCard(model, history)]);
}

addModelPage("model", {
  tab: "Model",
  place: 60,
  board: "div.board",
  more: ["model/versions"],
  draw: liveModelCards,
});
addModelPage("drift", { tab: "Drift", place: 70, board: "div.board.two", draw: driftCards });
