"""The dashboard's views of experiments, in headless Chromium against a real server."""

import json

import pytest
from selenium.webdriver.support.ui import Select
from small_records import NO_CODE
from stored import Stored, add_groups
from training_runs import CHEAT_STEP, PROBLEMS, SAMPLES, STEPS, training_runs

pytestmark = pytest.mark.release

RANKED = "[aria-label^=Ranked] td:nth-child(2)"


@pytest.fixture(scope="module")
def trained(kassay, start_server, tmp_path_factory):
    stored = training_runs(kassay, tmp_path_factory.mktemp("runs") / "runs.db")
    server = start_server("--db", stored.path)
    server.ids = stored.ids
    return server


def plotted(browser, title):
    """Each line of the card's chart, by its name."""
    canvas = browser.find(f"[aria-label='{title}'] canvas[width]")
    datasets = browser.driver.execute_script(
        "return Chart.getChart(arguments[0]).data.datasets.map(({label, data}) => [label, data])", canvas
    )
    return {label: {point["x"]: point["y"] for point in data} for label, data in datasets if label}


def match_count(browser):
    browser.see("match", ".page-heading p")
    return int(browser.texts(".page-heading p")[0].split()[0].replace(",", ""))


def test_models_are_ranked_and_so_is_any_other_key(browser, trained):
    browser.open(trained, "experiments?min_step=0")
    assert browser.texts(RANKED) == ["large", "small"]
    large = trained.get("/v1/stats?model=large").json()["overall"]
    low, high = large["pass_at_k_intervals"]["1"]
    figures = browser.texts("[aria-label^=Ranked] tbody tr:first-child td")
    assert figures[2] == f"{large['pass_at_k']['1']:.0%}{low:.0%} to {high:.0%}"
    assert figures[5].startswith(f"{large['mean_reward']:.2f}") and figures[8] == "100%"

    browser.click("Reward", ".segments a")
    browser.see("Ranked by Reward", "h2")
    Select(browser.find("#filter-by")).select_by_visible_text("meta.temperature")
    browser.until(lambda: sorted(browser.texts(RANKED)) == ["0.5", "1.5"])
    browser.click("1.5", f"{RANKED} a")
    assert match_count(browser) == len(STEPS) * len(PROBLEMS) * SAMPLES


def test_each_run_has_its_curves_by_step(browser, trained):
    browser.open(trained, "experiments")
    groups = trained.get("/v1/stats?by=step&run=tuesday").json()["groups"]
    for title, figure in {"Reward by step": "mean_reward", "Pass rate by step": "pass_rate"}.items():
        lines = plotted(browser, title)
        assert lines["tuesday"] == {group["step"]: group[figure] for group in groups} != lines["monday"]
    browser.click("Show the numbers", "[aria-label='Reward by step'] summary")
    browser.click("10", "details td a")
    assert match_count(browser) == 2 * len(PROBLEMS) * SAMPLES


def test_fast_p_is_plotted_for_each_model(browser, trained):
    browser.open(trained, "experiments")
    fast_p = trained.get("/v1/stats?model=small&p=0,1,2").json()["overall"]["fast_p"]
    line = plotted(browser, "fast_p")["small"]
    assert [line[p] for p in range(3)] == list(fast_p.values())
    assert line[0] > line[1] > 0


def test_a_new_cheat_is_seen_in_its_first_step_and_chance_is_not(browser, trained):
    browser.open(trained, f"experiments?max_step={CHEAT_STEP}")
    cells = browser.texts("[aria-label='Growing findings'] tbody td")
    assert cells[:4] == ["little_work", "tuesday", str(CHEAT_STEP), "0%"] and len(cells) == 6
    browser.click("little_work", "td a")
    assert match_count(browser) == int(cells[5])
    browser.go("experiments?run=monday")
    browser.see("No finding grows")


def test_a_slow_rise_counts_and_a_fall_or_a_single_case_does_not(browser, trained):
    counts = {
        "rising": [10, 14, 18, 22, 26, 30, 34, 38],
        "falling": [40] * 4 + [0] * 4,
        "once": [0] * 7 + [1],
    }
    groups = [
        {
            "step": step,
            "done": 100,
            "findings": [{"code": code, "count": counts[code][step]} for code in counts],
        }
        for step in range(8)
    ]
    browser.open(trained, "nowhere")
    rises = browser.call("lib/growth.js", f"module.growingFindings({json.dumps(groups)})")
    assert [rise["code"] for rise in rises] == ["rising"]


def test_pytorch_problems_have_columns_of_their_own(browser, trained):
    browser.open(trained)
    assert browser.texts(".heat-map thead th") == sorted(PROBLEMS)
    browser.click(PROBLEMS[-1], ".heat-map th a")
    assert match_count(browser) == 2 * len(STEPS) * SAMPLES


def test_two_runs_are_compared_problem_by_problem(browser, trained):
    browser.open(trained, "compare")
    Select(browser.find("#filter-a")).select_by_visible_text("monday")
    browser.see("Problems", ".segments a[aria-current]:first-child")
    Select(browser.find("#filter-b")).select_by_visible_text("tuesday")
    browser.see("5 better, 0 worse", ".stat")
    assert sorted(browser.texts("[aria-label=Problems] td:first-child")) == sorted(PROBLEMS)
    browser.click("", "[aria-label=Problems] td a")
    assert match_count(browser) == len(STEPS) * SAMPLES
    browser.go("compare?a=tuesday&b=monday&by=problem")
    browser.see("lower by more than chance explains", ".notice")


def test_a_provisional_verdict_shows_with_its_evidence(browser, trained):
    browser.open(trained)
    browser.see("1 of 1 right at reduced sizes", ".stat")
    browser.go(f"candidates/{trained.ids['provisional']}")
    browser.see("provisionally gold, for a reward of 0.70", ".page-heading")
    browser.see("Valuessampled At reduced sizes.", "[aria-label=Evidence]")
    browser.see("Work replaced25%", "[aria-label=Evidence]")


def test_the_views_fit_a_phone(browser, trained):
    browser.resize(375)
    for route in ["experiments", "compare?a=monday&b=tuesday&by=problem"]:
        browser.open(trained, route)
        browser.find("table")
        assert browser.driver.execute_script("return document.documentElement.scrollWidth") <= 375, route


def test_every_page_works_with_a_hundred_thousand_groups(browser, kassay, start_server, tmp_path):
    many = Stored(kassay, tmp_path / "many.db", [NO_CODE])
    add_groups(many.path, models=1000, problems=100)
    browser.open(start_server("--db", many.path))
    browser.see("The busiest of 1,001 models and 101 problems")
    assert len(browser.texts(".heat-map td a")) == 30 * 40
    for route, text in {
        "experiments": "The first 200 of 1,001",
        "candidates": "100,001 match",
        "leaderboard": "Nothing here has a time",
        "tasks": "100,001",
        "compare?a=model=checkpoint-1&b=model=checkpoint-2&by=problem": "0 better, 0 worse",
    }.items():
        browser.go(route)
        browser.see(text)
        assert browser.texts("[role=alert]") == []
