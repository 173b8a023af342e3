// Trade a secret for a session.

refill(byId("problem"), site.problem);
byId("form").addEventListener("submit", async (event) => {
  event.preventDefault();
  try {
    await request("/sign-in", { secret: byId("secret").value });
    if (location.pathname === "/") location.reload();
    else location.replace("/");
  } catch (refusal) {
    refill(byId("problem"), refusal.message);
  }
});
