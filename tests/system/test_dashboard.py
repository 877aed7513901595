"""The dashboard, in headless Chromium against a real server."""

import json
import re
import subprocess

import pytest
from caches import AFTER, BEFORE, cache
from kassay import Client
from samples import EXAMPLES, NO_CODE, RIGHT_RELU, WRONG_RELU
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.ui import Select
from stored import Stored

pytestmark = pytest.mark.release

MARKUP = '<img src=x onerror="document.title=1"><b id="injected">&amp;</b>'
HOSTILE = {
    "id": MARKUP,
    "model": MARKUP,
    "run": MARKUP,
    "author": MARKUP,
    "task": "relu",
    "prompt": MARKUP,
    "step": 1,
    "meta": {"note": MARKUP},
    "response": RIGHT_RELU.replace("    int i =", f"    // {MARKUP}\n#error {MARKUP}\n    int i ="),
}
REFUSALS = [{"id": f"refusal-{n}", "task": "sum", "run": "refusals", "response": NO_CODE} for n in range(55)]
NAMES = "tbody td:nth-child(2) a"


@pytest.fixture(scope="module")
def filled(start_server):
    """A server with results, which no test adds to. `ids` maps record ids to ours."""
    server = start_server()
    results = Client(server.url).batch([*REFUSALS, *EXAMPLES.values(), HOSTILE])
    server.ids = {result["record_id"]: result["id"] for result in results}
    return server


def test_the_empty_state_teaches_a_post_that_works_and_then_fills_by_itself(browser, start_server, tmp_path):
    browser.open(start_server())
    browser.see("No results yet")
    lesson = browser.texts(".welcome pre")[0]
    done = subprocess.run(
        ["bash", "-ec", f"export no_proxy='*'\n{lesson}"], cwd=tmp_path, capture_output=True
    )
    assert json.loads(done.stdout)["task"] == "relu"
    browser.see("Pass rate100%", ".stat")


def test_each_count_on_the_overview_leads_to_that_many_candidates(browser, filled):
    browser.open(filled)
    browser.find(".chart canvas[width]")
    figures = browser.driver.execute_script(
        """return [...document.querySelectorAll("[aria-label=Tiers] .bar, [aria-label^=Commonest] .bar")]
             .map((bar) => [bar.children[0].hash, bar.children[1].lastChild.textContent])
           .concat([...document.querySelectorAll("[aria-label=Stages] span a, .heat-map td a")]
             .map((link) => [link.hash, link.lastChild.textContent.split(" of ").pop()]))"""
    )
    assert len(figures) > 15
    for address, text in figures:
        browser.go(address.removeprefix("#/"))
        [subtitle] = browser.texts(".page-heading p")
        assert int(subtitle.split()[0]) == sum(map(int, re.findall(r"\d+", text))), address


def test_the_points_of_the_timeline_lead_to_every_candidate_once(browser, filled):
    browser.open(filled)
    browser.click("Show the numbers")
    browser.find("details td a")
    found = 0
    for address in browser.driver.execute_script(
        "return [...document.querySelectorAll('details a')].map((a) => a.hash)"
    ):
        browser.go(address.removeprefix("#/"))
        found += int(browser.texts(".page-heading p")[0].split()[0])
    assert found == len(filled.ids)


def test_filters_are_held_in_the_address(browser, filled):
    browser.open(filled, "candidates")
    browser.click("Gold", ".segments a")
    browser.until(lambda: browser.texts(NAMES) == ["relu-vectorised", "matmul-mended"])
    Select(browser.find("#filter-problem")).select_by_visible_text("matmul")
    browser.until(lambda: browser.texts(NAMES) == ["matmul-mended"])
    browser.click("Repair ", ".segments a")
    browser.until(lambda: browser.texts(NAMES) == ["matmul-short-grid"])
    browser.driver.refresh()
    browser.until(lambda: browser.texts(NAMES) == ["matmul-short-grid"])
    browser.driver.back()
    browser.until(lambda: browser.texts(NAMES) == ["matmul-mended"])


def test_pages_and_the_download_hold_every_match_once(browser, filled):
    newest_first = [record["id"] for record in reversed(REFUSALS)]
    browser.open(filled, "candidates?run=refusals")
    assert browser.texts(NAMES) == newest_first[:50]
    browser.click("Next page")
    browser.until(lambda: browser.texts(NAMES) == newest_first[50:])
    browser.click("Previous page")
    browser.until(lambda: browser.texts(NAMES) == newest_first[:50])

    browser.click("Download")
    download = browser.downloads / "kassay-results.jsonl"
    browser.until(lambda: download.exists() and download.stat().st_size > 0)
    assert [json.loads(line)["record_id"] for line in download.read_text().splitlines()] == newest_first


def test_a_candidate_shows_its_source_with_findings_on_their_lines(browser, filled):
    client = Client(filled.url)
    result = client.get(filled.ids["transpose-race"])
    finding = next(each for each in result["findings"] if each["line"])
    browser.open(filled, f"candidates/{result['id']}")
    assert browser.texts("[aria-label=Source] .line") == client.source(result["id"]).splitlines()
    assert "__shared__" in browser.texts(".line .cuda")
    browser.see(finding["message"], f".line[data-line='{finding['line']}'] + .annotation")
    browser.see(EXAMPLES["transpose-race"]["prompt"], "[aria-label=Prompt]")
    browser.see(result["sha256"]["response"], "[aria-label=SHA-256]")


@pytest.mark.parametrize("name", ["matmul-short-grid", "matmul-mended"])
def test_a_repair_chain_shows_as_a_diff(browser, filled, name):
    browser.open(filled, f"candidates/{filled.ids[name]}")
    assert browser.texts(".rounds a") == ["Round 0 repair", "Round 1 gold"]
    [removed] = browser.texts("[data-change=removed]")
    [added] = browser.texts("[data-change=added]")
    assert "max(m / TILE, 1)" in removed
    assert "(m + TILE - 1) / TILE" in added


def test_timing_is_drawn_from_a_benchmark(browser, filled):
    """Only a GPU times kernels, so the card is given a benchmark directly."""
    benchmark = {"median_ms": 0.0823, "speedup": 2.5, "tflops": None, "runs": 2, "samples_ms": [0.08, 1.5]}
    browser.open(filled, "tasks")
    card = f"module.timingCard({json.dumps({'benchmark': benchmark})})"
    browser.call("parts/evidence.js", f"document.querySelector('main').replaceChildren({card})")
    browser.find(".chart canvas[width]")
    assert browser.texts(".stat strong")[:4] == ["82.3 µs", "–", "2.5×", "–"]
    browser.click("Show the numbers")
    browser.until(lambda: browser.texts("td.number") == ["80 µs", "1.5 ms"])


def test_a_records_text_is_only_ever_text(browser, filled):
    hostile = filled.ids[MARKUP]
    for route in ["", "experiments", "candidates", f"playground/{hostile}", f"candidates/{hostile}"]:
        browser.open(filled, route)
        if route.startswith("playground"):
            assert browser.find("textarea").get_property("value") == HOSTILE["response"]
        else:
            browser.see(MARKUP)
        assert browser.texts("#injected, main img") == []
    browser.see(MARKUP, ".line .hljs-comment")
    browser.see(MARKUP, ".annotation")
    browser.click(MARKUP, "[aria-label=Origin] a")
    browser.until(lambda: browser.texts(NAMES) == [MARKUP])


def test_the_policy_stops_an_inline_script(browser, filled):
    browser.open(filled)
    browser.driver.execute_script(
        """const button = document.body.appendChild(document.createElement("button"));
           button.setAttribute("onclick", "window.ran = true");
           button.click()"""
    )
    assert browser.driver.execute_script("return window.ran") is None
    assert "Content Security Policy" in " ".join(browser.errors())


def test_the_playground_validates_what_is_typed_opened_or_loaded(browser, server, tmp_path):
    browser.open(server, "tasks")
    browser.click("relu", "tbody a")
    browser.see("solve", "[aria-label=Prompt]")
    browser.click("Try a response")
    browser.find("textarea").send_keys(NO_CODE, Keys.CONTROL, Keys.ENTER)
    browser.see("reject", "#verdict [role=status]")

    (tmp_path / "answer.md").write_text(WRONG_RELU)
    browser.find("input[type=file]").send_keys(str(tmp_path / "answer.md"))
    browser.until(lambda: browser.find("textarea").get_property("value") == WRONG_RELU)
    browser.click("Validate")
    browser.see("wrong_output", "#verdict [aria-label=Findings]")

    browser.click("Load an example")
    browser.until(lambda: browser.find("textarea").get_property("value") == RIGHT_RELU)
    browser.click("Validate")
    browser.see("gold", "#verdict [role=status]")
    browser.click("All the details")
    browser.see("playground", "[aria-label=Origin]")


@pytest.mark.parametrize(
    ("route", "cause"),
    [("nowhere", "no such page"), ("candidates/nobody", "nobody"), ("candidates?tear=1", "tear")],
)
def test_a_wrong_address_says_what_is_wrong(browser, filled, route, cause):
    browser.open(filled, route)
    browser.see(cause, "[role=alert]")


def test_no_page_is_wider_than_a_phone(browser, filled):
    browser.resize(375)
    browser.open(filled)
    for route in [
        "",
        "candidates",
        "tasks",
        "tasks/matmul",
        "playground",
        "sweeps",
        "compare?a=refusals&b=refusals",
        f"candidates/{filled.ids[MARKUP]}",
    ]:
        browser.go(route)
        assert browser.driver.execute_script("return document.documentElement.scrollWidth") <= 375, route


def test_the_keyboard_switches_the_theme_and_the_choice_is_kept(browser, filled):
    def background():
        return browser.find("body").value_of_css_property("background-color")

    browser.open(filled)
    before = background()
    browser.find("#theme").send_keys(Keys.ENTER)
    after = background()
    browser.open(filled)
    assert before != after == background()


def test_a_server_with_tokens_asks_until_it_gets_one(browser, kassay, start_server, tmp_path):
    tokens = tmp_path / "tokens"
    made = subprocess.check_output(
        [kassay, "token", "--tokens", tokens, "--scope", "read", "viewer"], text=True
    )
    guarded = start_server("--tokens", tokens)
    browser.open(guarded, "tasks")
    browser.find("#token").send_keys("wrong", Keys.ENTER)
    browser.until(lambda: browser.find("dialog[open] #token").get_property("value") == "")
    browser.find("dialog[open] #token").send_keys(made.strip(), Keys.ENTER)
    browser.see("matmul")
    browser.open(guarded)
    browser.see("No results yet")


def test_a_diff_keeps_the_most_lines(browser, filled):
    def changes(before, after):
        lines = browser.call("lib/diff.js", f"module.diffLines({list(before)}, {list(after)})")
        return "".join({"same": "=", "added": "+", "removed": "-"}[line["change"]] for line in lines)

    browser.open(filled, "nowhere")
    assert changes("abc", "abc") == "==="
    assert changes("", "ab") == "++"
    assert changes("ab", "") == "--"
    assert changes("abcd", "axcde") == "=-+==+"
    assert changes("abc", "cab") == "+==-"


def test_a_vast_source_is_shown_a_part_at_a_time(browser, server):
    result = Client(server.url).validate(
        RIGHT_RELU.replace("extern", "// again\n" * 20000 + "extern"), task="relu"
    )
    browser.open(server, f"candidates/{result['id']}")
    shown = len(browser.texts(".line"))
    assert re.search(r"remaining 18,\d+ lines", browser.texts(".more")[0])
    browser.click("Show more")
    assert len(browser.texts(".line")) == 2 * shown


def test_a_sweep_leads_to_its_cache_and_to_a_comparison(browser, start_server):
    server = start_server()
    browser.open(server, "sweeps")
    browser.see("No sweeps yet")
    for name, times in {"before": BEFORE, "after": AFTER}.items():
        server.post(f"/v1/sweeps/{name}/cache", cache(times, device=MARKUP))
    browser.go("sweeps")
    browser.click("before")
    browser.see(f"x=1024 on {MARKUP}", "h2")
    assert browser.texts("[aria-label^=x] td:nth-child(2)") == ["32", "64", "128", "256", "512"]
    browser.see("InvalidConfig", "[aria-label=Failures]")
    browser.click("Kernel Tuner cache")
    saved = browser.downloads / "before.json"
    browser.until(lambda: saved.exists() and saved.read_bytes() == server.get("/v1/sweeps/before/cache").body)
    browser.click("Compare with")
    Select(browser.find("#filter-b")).select_by_visible_text("after")
    browser.see("1 verdict flipped", ".notice")
    browser.go("compare?a=before&b=after&top=2")
    browser.see("block_size=64 vector=float4 near-tie")


def test_the_leaderboard_ranks_like_times_and_a_filter_exports(browser, kassay, start_server, tmp_path):
    server = start_server("--db", Stored(kassay, tmp_path / "timed.db").path)
    browser.open(server, "leaderboard?device=card-1")
    assert browser.texts(NAMES) == ["wide", "narrow", "first", "copy", "mended"]
    browser.see("4 timed, from 10 µs to 31 µs")
    browser.click("Authors")
    browser.until(lambda: browser.texts(NAMES) == ["wide", "narrow", "mended"])

    browser.go("candidates?author=a")
    Select(browser.find("#download-as")).select_by_value("sft")
    Select(browser.find("#download-dedupe")).select_by_value("exact")
    browser.click("Download")
    download = browser.downloads / "kassay-sft.jsonl"
    browser.until(lambda: download.exists() and download.stat().st_size > 0)
    assert [len(json.loads(line)["messages"]) for line in download.read_text().splitlines()] == [3, 2]
