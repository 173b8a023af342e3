// Put the frame together, and listen to the keyboard.

const isTyping = (target) => target.matches("input, select, textarea");

// Leave a field on Escape, or on Enter where that sends no form and opens no menu.
function leaveField(event) {
  const isDone = event.key === "Enter" && event.target.matches(".filters input, .remarks input");
  if (event.isComposing || !(isDone || event.key === "Escape")) return;
  event.preventDefault();
  event.target.blur();
  byId(event.target.closest(".side") ? "list" : "detail")?.focus();
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (document.querySelector("dialog[open]")) return;
  if (isTyping(event.target)) return leaveField(event);
  const actions = {
    "?": () => byId("help").showModal(),
    ...Object.fromEntries(tabs().map(([name], place) => [place + 1, () => go(name)])),
    ...(pages.has("search") && { "/": () => go("search") }),
    ...(site.live && verdictKeys(event)),
    ...pages.get(current.name).keys?.(event),
  };
  if (Object.hasOwn(actions, event.key)) {
    event.preventDefault();
    actions[event.key]();
  }
}

function showNotices(notices) {
  refill(byId("notices"));
  for (const { text, commands = [] } of notices) {
    const hide = button("Hide", () => notice.remove(), "plain");
    const notice = html("div.notice", hide, text, commands.map(command));
    byId("notices").append(notice);
  }
}

function start() {
  for (const [name, { tab }] of tabs()) {
    byId("tabs").append(html("a", { id: `tab-${name}`, href: address(name) }, tab));
  }
  const origin = site.demo ? "Fictional, model-written listings. " : "";
  if (site.live) {
    const signOut = () => request("/sign-out", {}).finally(() => location.reload());
    const who = `${origin}${site.user.name}, ${site.user.role}. `;
    refill(byId("made"), who, button("Sign out", signOut, "plain"));
  } else {
    const scope = report.source === null ? "" : `, source ${report.source}`;
    const made = `Model ${report.model}${scope}, ${moment(report.made_at)}`;
    refill(byId("made"), `This file holds your data: share it as you would that. ${origin}${made}`);
    document.title = `fraudlang: ${report.model}`;
    showNotices(report.notices);
    if (!report.items.length && !location.hash) history.replaceState(null, "", address("model"));
  }
  byId("verdict-keys").hidden = !site.live;
  byId("show-help").addEventListener("click", () => byId("help").showModal());
  addEventListener("hashchange", showPage);
  addEventListener("keydown", onKey);
  showPage();
}
