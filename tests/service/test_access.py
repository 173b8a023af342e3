import schemathesis
from hypothesis import HealthCheck, given, seed, settings
from schemathesis.generation import GenerationMode
from schemathesis.specs.openapi.checks import positive_data_acceptance

from tests.listings import SCAM, column, run

OPEN = {"/", "/sign-in", "/healthz"}
OWN_PAGE = {"X-Requested-With": "fraudlang"}


def routes(site):
    from fastapi.routing import iter_route_contexts

    return [(m, r.path) for r in iter_route_contexts(site.app.routes) for m in r.methods]


def test_every_route_needs_a_secret_and_an_app_sees_no_page(serve, model_folder):
    site = serve(model_folder)
    stranger, app = site.client(), site.client("app")
    assert len(closed := [own for own in routes(site) if own[1] not in OPEN]) > 10
    for method, path in closed:
        assert stranger.request(method, path, json={}).status_code == 401, path
        if path.startswith("/site"):
            assert app.request(method, path, json={}).status_code == 403, path
    assert stranger.get("/healthz").json() == {"status": "ok"}
    assert model_folder.name not in stranger.get("/").text
    assert site.client("reviewer").post("/v1/score", json={}).status_code == 403


def test_secrets_are_stored_hashed_and_revoking_ends_sessions_too(serve, model_folder):
    site = serve(model_folder)
    site.secrets["ann"] = secret = run("users", "add", "ann", "--role", "reviewer").stdout.strip()
    by_secret, by_session = site.client("reviewer", "ann"), site.client()
    by_session.get(run("users", "link", "ann", "--site", site.url).stdout.strip())
    assert secret not in str(column("select encode(hash, 'escape') from credentials"))
    assert [own.get("/metrics").status_code for own in (by_secret, by_session)] == [200, 200]
    site.workspace.revoke_user("ann")
    assert [own.get("/metrics").status_code for own in (by_secret, by_session)] == [401, 401]
    assert "ann,reviewer" in run("users", "list").stdout
    assert site.workspace.add_user("ann", "lead") != secret
    assert by_secret.get("/metrics").status_code == 401


def test_other_sites_and_hosts_are_refused(serve, model_folder):
    site = serve(model_folder, public_urls=("http://fraud.example",))
    browser = site.client()
    assert "httponly" in browser.get(site.link("lead")).headers["set-cookie"]

    def status(headers):
        return browser.post("/v1/score", json={"description": SCAM}, headers=headers).status_code

    assert status({}) == status(OWN_PAGE | {"Origin": "http://other.example"}) == 403
    assert column("select count(*) from events") == [0]
    assert status(OWN_PAGE | {"Origin": site.url}) == 200
    hosts = (
        "fraud.example",
        "localhost:1",
        "other.example",
        "192.0.2.1",
        "other.example@localhost",
    )
    answers = [browser.get("/healthz", headers={"Host": host}).status_code for host in hosts]
    assert answers == [200, 200, 400, 400, 400]


def test_guessing_is_slowed_and_locks_out_no_app(serve, model_folder):
    site = serve(model_folder)
    guesser = site.client()
    answers = [guesser.get("/metrics", headers={"Authorization": f"Bearer {n}"}) for n in range(12)]
    assert [own.status_code for own in answers] == [401] * 10 + [429] * 2
    assert answers[-1].headers["Retry-After"] == "60"
    assert guesser.post("/sign-in", json={"secret": "x"}, headers=OWN_PAGE).status_code == 429
    assert site.client("app").get("/metrics").status_code == 200


def test_the_service_keeps_to_its_openapi_document(serve, model_folder):
    site = serve(model_folder)
    client = site.client("lead")
    client.post("/v1/score", json={"id": "0", "description": SCAM})
    schema = schemathesis.openapi.from_dict(client.get("/openapi.json").json())
    # Every request below carries the secret, so none can test its absence.
    schema.config.generation.update(with_security_parameters=False)
    operations = [found.ok() for found in schema.get_all_operations()]
    assert {"/v1/score", "/healthz"} <= {own.path for own in operations}
    headers = {"Authorization": client.headers["Authorization"]}
    for operation in operations:
        for mode in GenerationMode if operation.method == "post" else [GenerationMode.POSITIVE]:

            @seed(0)
            @settings(max_examples=20, suppress_health_check=list(HealthCheck))
            @given(operation.as_strategy(generation_mode=mode))
            def check(case):
                # No schema can say which characters of a source's name are printable.
                case.call_and_validate(
                    site.url, headers=headers, excluded_checks=[positive_data_acceptance]
                )

            check()
