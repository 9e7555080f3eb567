"""What the page is sent, and what the server refuses."""

import http.client
import json
import mimetypes
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import pytest

from tracedata.decisions.log import DecisionLog
from tracefit.review.server import build_app


@pytest.fixture
def page(review):
    """Opens a review, and gives the function that sends it a request."""

    def open_(who="first"):
        client = build_app(review(who), "token").test_client()
        return lambda path="step", **body: client.post(f"/token/{path}", json=body).json

    return open_


def card(shown, id_):
    return next(one for one in shown["cards"] if one["id"] == id_)


def test_it_answers_only_its_own_page(here, command, tiny_encoder):
    line = [command, "review", "--no-browser", "--reviewer", "first", "--encoder", tiny_encoder]
    with subprocess.Popen(line, stdout=subprocess.PIPE, text=True) as process:
        try:
            place = urlsplit(process.stdout.readline().strip())
            connections = psutil.Process(process.pid).net_connections()
            assert {one.laddr.ip for one in connections if one.status == "LISTEN"} == {"127.0.0.1"}
            check_guards(place, DecisionLog(here))
        finally:
            process.kill()


def check_guards(place, log):
    def status(path, body=None, **headers):
        connection = http.client.HTTPConnection(place.netloc)
        headers = {"Content-Type": "application/json", **{key.replace("_", "-"): one for key, one in headers.items()}}
        connection.request("POST" if body else "GET", path, body and json.dumps(body), headers)
        return connection.getresponse().status

    answer, step = {"action": "accept", "ends": ["S2", "T2"]}, place.path + "step"
    assert [status(path) for path in ("/", "/wrong/", "/review.js", place.path)] == [403, 403, 403, 200]
    assert status(place.path + "../server.py") == 404
    assert [status(f"/wrong/{path}", answer) for path in ("step", "history", "levels", "version")] == [403] * 4
    for header in ({"Origin": "http://example.com"}, {"Host": "example.com"}, {"Sec_Fetch_Site": "same-site"}):
        assert status(step, answer, **header) == 403
    assert status(step, answer, Content_Type="text/plain") == 415
    assert status(step, {**answer, "ends": ["S2", "T9"]}) == status(step, {"action": "accept"}) == 400
    assert len(log.read()) == 1
    assert status(step, answer) == 200
    assert log.read()[-1].model_dump().items() >= {"who": "first", "method": "ranker"}.items()


def test_the_script_keeps_its_type_where_the_system_calls_it_plain_text(here, review, monkeypatch):
    monkeypatch.setattr(mimetypes, "guess_type", lambda *_: ("text/plain", None))
    client = build_app(review(), "token").test_client()
    types = [client.get(f"/token/{name}").mimetype for name in ("", "review.js", "parts/dom.js", "styles/base.css")]
    assert types == ["text/html", "text/javascript", "text/javascript", "text/css"]


def test_an_old_tab_is_told_what_to_do(here, review):
    refusal = build_app(review(), "token").test_client().get("/earlier/")
    assert refusal.status_code == 403
    assert "Open the address that it printed" in refusal.text
    assert "token" not in refusal.text


@pytest.mark.parametrize("status", ["disputed", "suspect", "imported"])
def test_deferring_puts_a_pair_off_and_leaves_its_status(here, page, decide, edit, state, status):
    if status == "disputed":
        decide("accept", "S1", "T1", who="second")
        decide("reject", "S1", "T1")
    elif status == "suspect":
        edit("software.csv", "Cut", "Start")
    shown = page()(action="defer", ends=["S1", "T1"], focus="S1")
    assert state("S1", "T1") == status
    assert (card(shown, "T1")["group"], card(shown, "T1")["badges"]) == ("deferred", [status, "deferred"])
    assert shown["list"]["counts"]["deferred"] == 1
    assert shown["list"]["entries"][0]["id"] == "S2"


def test_an_answer_to_a_dispute_overrules_no_rejection_that_came_later(here, page, decide, state):
    decide("accept", "S2", "T2")
    decide("reject", "S2", "T2", who="second")
    step = page()
    seen = card(step(focus="S2"), "T2")["seen"]
    decide("reject", "S2", "T2", who="third")
    assert "third rejected it" in step(action="accept", ends=["S2", "T2"], seen=seen)["error"]
    assert state("S2", "T2") == "rejected"


def test_an_answer_to_a_text_that_was_replaced_is_refused(here, page, edit, state):
    step = page()
    seen = card(step(focus="S2"), "T2")["seen"]
    edit("software.csv", "Sound", "Mute")
    assert "the text has changed" in step(action="accept", ends=["S2", "T2"], seen=seen)["error"]
    assert state("S2", "T2") is None


def test_a_half_written_export_leaves_the_earlier_texts_until_it_is_whole(here, page):
    step, whole = page(), Path("software.csv").read_text()
    Path("software.csv").write_text("")
    shown = step(focus="S2")
    assert shown["files"]["is_unreadable"]
    assert card(shown, "T2")["text"] == "Sound the alarm bell."
    Path("software.csv").write_text(whole)
    assert step()["files"] == {"news": "", "is_unreadable": False}


def test_accepting_again_keeps_the_rationale_and_every_approver(here, page):
    page()(action="accept", ends=["S2", "T2"], rationale="It rings.")
    page("second")(action="accept", ends=["S2", "T2"], rationale="Agreed.")
    votes = card(page()(action="accept", ends=["S2", "T2"], focus="S2"), "T2")["votes"]
    assert {(one["who"], one["rationale"]) for one in votes} == {("first", "It rings."), ("second", "Agreed.")}


def test_a_mention_comes_first_with_its_reason(start, page):
    start(
        ["ID,Text", "SYS-1,The pump shall stop.", "SYS-2,The alarm shall sound."],
        ["ID,Text", "SW-1,Stop the pump.", "SW-2,Sound the alarm.", "SW-3,Keep a record as SYS-2 asks."],
    )
    shown = page()()
    assert (shown["cards"][0]["ends"], shown["cards"][0]["why"]) == (["SYS-2", "SW-3"], "The text of SW-3 names SYS-2")


def test_the_parts_of_a_split_requirement_are_offered_its_link_first(start, page, decide, edit):
    halves = "Cut the power of the main motor within two seconds", "close the inlet valve and lock its handle"
    start(["ID,Text", "S1,The flow shall end."], ["ID,Text", f"T1,{' and '.join(halves)}.", "T2,End the flow."])
    decide("accept", "S1", "T1", rationale="Both end it.")
    edit("software.csv", f"T1,{' and '.join(halves)}.", f"T5,{halves[0]}.\nT6,{halves[1]}.")
    offered = page()()["cards"][:2]
    assert [(one["id"], one["badges"][0]) for one in offered] == [("T5", "old link"), ("T6", "old link")]
    assert "S1 ← T1" in offered[0]["why"]
    assert offered[0]["votes"][0]["rationale"] == "Both end it."


def test_a_lapsed_no_parent_shows_what_changed(here, page, decide, edit):
    decide("no-parent", target="T3", rationale="Derived.")
    edit("software.csv", "logs", "drops")
    focus = page()(side=1)["focus"]
    assert (focus["id"], focus["exemption"]["is_lapsed"]) == ("T3", True)
    assert ["added", "drops "] in focus["exemption"]["changes"][0]["pieces"]


def test_it_asks_in_the_rankers_order_and_shows_its_outlook(long_project, review, page):
    own = review()
    queue = own.queue(own.levels[0])
    arguments = queue.probabilities, queue.probabilities >= 0, queue.project.known
    first = queue.ranking.candidates.pairs[queue.ranking.queue(*arguments)[0]]
    shown = page()()
    assert tuple(shown["cards"][0]["ends"]) == queue.matrix.ends(tuple(first))
    assert shown["progress"]["outlook"] == vars(queue.ranking.outlook(*arguments))


def test_every_level_is_counted_with_its_dangling_imports(here, tracefit, page, findings):
    Path("tests.csv").write_text("ID,Text,Verifies\nV1,Run the pump.,T1\nV2,Wait.,T9\nV3,Hear the alarm.,S2\n")
    tracefit("init", "system.csv", "software.csv", "tests.csv", "--force")
    step = page()
    overview = step("levels")
    rows = {(row["names"][row["side"]], row["names"][1 - row["side"]]): row for row in overview["rows"]}
    assert [rows["software", other]["counts"]["no link"] for other in ("system", "tests")] == [2, 2]
    assert rows["tests", "software"]["counts"]["no link"] == 1  # V3 has a parent in the other level above it
    assert (rows["tests", "system"]["links"], rows["tests", "software"]["dangling"]) == (1, 1)
    (link,) = overview["dangling"]["entries"]
    step(action=link["action"], action_level=link["level"], ends=link["ends"], seen=link["seen"])
    assert not [one for one in findings() if one[0] == "dangling"]


def test_of_a_long_file_the_lines_with_the_shared_words_are_shown(tmp_path, monkeypatch, tracefit, page):
    monkeypatch.chdir(tmp_path)
    Path("system.csv").write_text("ID,Text\nSYS-1,The pump shall stop.\n")
    Path("src").mkdir()
    filler = "".join(f"int count_{at}(void) {{ return {at}; }}\n\n" for at in range(50))
    Path("src/all.c").write_text(f"{filler}void stop_pump(void) {{}}\n")
    tracefit("init", "system.csv", "src", "--unit", "file")
    step = page()
    code = step()["cards"][0]["code"]
    lines = ["".join(text for _, text in line) for line in code["lines"]]
    assert (lines.index("void stop_pump(void) {}") + code["first"], code["total"]) == (101, 101)
    assert len(lines) < len(step(whole=[[1, "all.c"]])["cards"][0]["code"]["lines"]) == 101
