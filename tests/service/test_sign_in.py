def test_a_link_signs_in_once_and_signing_out_ends_the_session(serve, visit, model_folder):
    site = serve(model_folder)
    page = visit(site, "reviewer", "ann")
    page.get_by_text("ann, reviewer").wait_for()
    page.get_by_role("button", name="Sign out").click()
    page.get_by_label("Your secret").fill("a guess")
    page.keyboard.press("Enter")
    page.get_by_text("The secret is wrong").wait_for()
    page.get_by_label("Your secret").fill(site.secrets["ann"])
    page.keyboard.press("Enter")
    page.get_by_text("ann, reviewer").wait_for()

    link = site.link("reviewer", "ann")
    assert [site.client().get(link).status_code for _ in range(2)] == [303, 401]
