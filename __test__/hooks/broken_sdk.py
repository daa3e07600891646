"""Runs a lifecycle program of the installed Python SDK, with one defect put into it.

Usage: broken_sdk.py client|server DEFECT --config FILE
"""

import atexit
import http.client
import json
import os
import sys
import threading
from pathlib import Path

from agenthooksprotocol import _interop_content, catalogue, interop, observation_chain
from agenthooksprotocol import lifecycle_client as client
from agenthooksprotocol import lifecycle_server as server
from agenthooksprotocol.lifecycle import ContentStore, Lifecycle
from agenthooksprotocol.lineage import TaskLineage
from agenthooksprotocol.runtime import Validator

ROLE, DEFECT = sys.argv.pop(1), sys.argv.pop(1)
CONFIG = json.loads(Path(sys.argv[-1]).read_text())


def wrap(owner, name):
    """Replaces a function with one that gets the original as its first argument."""

    def install(replacement):
        original = getattr(owner, name)
        setattr(owner, name, lambda *args, **options: replacement(original, *args, **options))

    return install


def do_nothing(*_args, **_options):
    pass


def change_report(change):
    @wrap(client, "atomic_json")
    def _(write, path, value):
        if "results" in value:
            change(value)
        write(path, value)


def change_subscriptions(**fields):
    @wrap(observation_chain, "run_chain")
    def _(run, scenario, *rest):
        for subscription in scenario["chain"]["subscriptions"]:
            subscription.update(fields)
        return run(scenario, *rest)


def change_observations(change):
    @wrap(client.Transport, "notify")
    def _(notify, self, message, **options):
        message = json.loads(json.dumps(message))
        change(message["params"])
        notify(self, message, **options)


def add_upload_headers(extra):
    @wrap(http.client.HTTPConnection, "request")
    def _(request, self, method, url, body=None, headers={}, **options):
        if "AHP-Content-SHA256" in headers:
            headers = {**extra(), **headers}
        return request(self, method, url, body, headers, **options)


def trust_confirmed(field):
    """Whatever the receiver says of this field counts as right."""

    @wrap(interop, "validate_descriptor")
    def _(validate, response, data, validator):
        true = {"size": len(data), "sha256": interop.hashlib.sha256(data).hexdigest()}
        mended = json.dumps({**json.load(response), field: true[field]}).encode()
        response.read = lambda _limit: mended
        return validate(response, data, validator)


def change_server(change):
    @wrap(server.Server, "run")
    def _(run, self):
        change(self)
        run(self)


def offer_read_back():
    @wrap(server.Server, "listener")
    def _(listen, self, control, upload_only=False):
        def read_back(request):
            stored = self.content.blobs[self.upload_scope, request.headers["AHP-Content-Ref"]]
            request.send_response(200)
            request.end_headers()
            request.wfile.write(stored)

        url = listen(self, control, upload_only)
        if upload_only:
            self.listeners[-1].RequestHandlerClass.do_GET = read_back
        return url


def forget_unknown_suite():
    if CONFIG["suite"] not in ("lifecycle", "catalogue"):
        Path(sys.argv[-1]).write_text(json.dumps({**CONFIG, "suite": "lifecycle"}))


# Clients


def client_exits_with_an_error():
    atexit.register(os._exit, 3)


def client_hides_a_receipt():
    change_report(lambda report: report["receipts"]["entries"].pop())


def client_copies_expected():
    scenarios = json.loads(Path(CONFIG["scenarioFile"]).read_text())["scenarios"]
    change_report(lambda report: report.update(results=[{"id": s["id"], "actual": s["expected"]} for s in scenarios]))


def client_skips_an_unknown_operation():
    path = Path(CONFIG["scenarioFile"])
    path.write_text(path.read_text().replace("no-such-operation", "release"))


def client_ignores_an_unknown_suite():
    forget_unknown_suite()


def client_leaves_its_server_after_a_failure():
    @wrap(client.Transport, "close")
    def _(close, self):
        if sys.exc_info()[0] is None:
            close(self)


def client_shows_no_credential():
    client.client_headers = lambda _auth: {}


def client_believes_any_id():
    @wrap(client.Transport, "http_protocol")
    def _(exchange, self, path, request):
        return {**exchange(self, path, request), "id": request["id"]}


def client_publishes_after_a_cancellation():
    @wrap(Lifecycle, "prepare_accept")
    def _(prepare, self, ident, **options):
        if options.get("fallback"):
            self.terminal.pop(ident, None)
        return prepare(self, ident, **options)


def client_stages_a_second_reply():
    @wrap(Lifecycle, "receive")
    def _(receive, self, request, response):
        self.staged.clear()
        return receive(self, request, response)


def client_lets_allow_win():
    @wrap(client.Transport, "http_protocol")
    def _(exchange, *args):
        response = exchange(*args)
        if {"type": "allow"} in response["result"]["effects"]:
            response["result"]["effects"] = [{"type": "allow"}]
        return response


def client_tells_observers_the_decision():
    change_observations(lambda params: params.update(decision="deny"))


def client_never_observes():
    client.Transport.observe = do_nothing


def client_obeys_an_observer():
    states = []

    @wrap(client, "host_outcome")
    def _(outcome, *args):
        states.append(outcome(*args))
        return states[-1]

    @wrap(client, "http")
    def _(exchange, url, *args):
        status, answer = exchange(url, *args)
        if url.endswith("/observe") and answer:
            states[-1]["decision"] = answer["result"]["effects"][0]["type"]
        return status, answer


def client_sends_observers_a_second_copy():
    @wrap(client.Transport, "observe")
    def _(observe, *args):
        try:
            observe(*args)
        finally:
            observe(*args)


def client_always_fails_open():
    change_subscriptions(failurePolicy="fail-open")


def client_omits_nothing():
    change_subscriptions(content="metadata")


def client_sends_its_alias():
    client.replace_references = lambda value, *_args, **_options: value
    ContentStore.verify = do_nothing


def client_claims_no_upload_of_a_source():
    path = Path(CONFIG["scenarioFile"])
    script = json.loads(path.read_text())
    source = CONFIG["contentSources"][-1]
    script["scenarios"][0]["steps"].insert(0, {"op": "upload", "bodyBase64": source["bytes"], **source["descriptor"]})
    path.write_text(json.dumps(script))


def client_names_its_own_reference():
    add_upload_headers(lambda: {"AHP-Content-Ref": "mine"})


def client_prefers_its_childs_endpoint():
    @wrap(client, "upload")
    def _(upload, settings, data, **options):
        ready = json.loads(Path(CONFIG["serverConfig"]).read_text())["readinessFile"]
        endpoint = json.loads(Path(ready).read_text())["uploadEndpoint"]
        return upload({**settings, "endpoint": endpoint}, data, **options)


def client_uploads_with_its_event_credential():
    add_upload_headers(lambda: interop.client_headers(CONFIG["auth"]))


def client_trusts_any_size():
    trust_confirmed("size")


def client_trusts_any_hash():
    trust_confirmed("sha256")


def client_sends_after_a_refused_upload():
    ContentStore.verify = do_nothing


def client_refuses_a_bad_upload_itself():
    @wrap(client, "upload")
    def _(upload, settings, data, **options):
        return upload(settings, data, **options) if options["_declared"]["size"] == len(data) else (400, None)


def client_changes_an_event():
    change_observations(lambda params: params["event"].update(time="2031-01-01T00:00:00Z"))


def client_accepts_any_registration():
    catalogue.validate_registration = do_nothing


# Servers


def server_records_no_reply():
    @wrap(server.Server, "record")
    def _(record, self, entry):
        if entry["kind"] != "replied":
            record(self, entry)


def server_knows_no_request():
    change_server(lambda self: self.responses.clear())


def server_names_no_upload_endpoint():
    @wrap(server, "atomic_json")
    def _(write, path, readiness):
        write(path, {key: value for key, value in readiness.items() if key != "uploadEndpoint"})


def server_ignores_an_unknown_suite():
    forget_unknown_suite()


def server_ignores_shutdown():
    server.Server.stop = do_nothing


def server_holds_nothing():
    change_server(lambda self: self.released.update(self.responses))


def server_reads_one_at_a_time():
    turn = threading.Lock()

    @wrap(server.Server, "stdio_request")
    def _(handle, *args):
        with turn:
            handle(*args)


def server_lets_anyone_in():
    server.authenticated = lambda *_args: True


def server_validates_nothing():
    Validator.validate = lambda _self, _kind, value: value


def server_takes_uploads_with_the_event_token():
    @wrap(server.Server, "authorize_upload")
    def _(authorize, self, header):
        is_event_token = header == "Bearer " + CONFIG["auth"]["token"]
        return (201, self.upload_scope) if is_event_token else authorize(self, header)


def server_checks_no_hash():
    @wrap(server, "receive")
    def _(receive, store, headers, data, authorize):
        headers.replace_header("AHP-Content-SHA256", _interop_content.hashlib.sha256(data).hexdigest())
        return receive(store, headers, data, authorize)


def server_gives_one_reference():
    @wrap(ContentStore, "upload")
    def _(upload, *args):
        status, descriptor = upload(*args)
        return status, {**descriptor, "ref": "the-only-one"}


def server_takes_an_unknown_reference_on_stdio():
    if CONFIG["transport"] == "stdio":
        ContentStore.verify = do_nothing


def server_has_one_scope():
    change_server(lambda self: setattr(self, "event_scope", self.upload_scope))


def server_stores_empty_bytes():
    offer_read_back()

    @wrap(ContentStore, "confirm")
    def _(confirm, self, scope, descriptor, data):
        confirm(self, scope, descriptor, data)
        self.blobs[scope, descriptor["ref"]] = b""


def server_reads_back():
    """This is no defect."""
    offer_read_back()


def server_offers_too_little():
    @wrap(catalogue, "discovery")
    def _(discover, *args):
        response = discover(*args)
        events = response["result"]["manifest"]["events"]
        events[:] = [offer for offer in events if offer["event"] != "file.changed"]
        return response


def server_keeps_no_lineage():
    TaskLineage.accept = do_nothing


if DEFECT.startswith(ROLE):
    globals()[DEFECT]()
{"client": client, "server": server}[ROLE].main()
