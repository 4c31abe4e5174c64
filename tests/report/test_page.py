"""The report in a real browser. What it shows is held against the run's files."""

import json
import re
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from helpers import RANDOM_MASS, ROOT, outcome, point, quick, slider, write_slider
from playwright.sync_api import expect

import evo

WIDTHS = pytest.mark.parametrize("width", [1280, 375])
STILL = {"reduced_motion": "reduce"}


def read(folder, name):
    return json.loads(Path(folder, name).read_text())


def number(text):
    return float(re.search(r"-?[\d.,]+(e[-+]?\d+)?", text)[0].replace(",", ""))


def shown(value):
    """Equal to the four digits that a page gives."""
    return pytest.approx(value, rel=6e-4, abs=1e-12)


def clock(page):
    return number(page.inner_text("#clock"))


def scores(page):
    names, values = (page.locator(f"#scores {tag}").all_inner_texts() for tag in ("dt", "dd"))
    return dict(zip(names, map(number, values), strict=True))


def press_on(page, element, share):
    """Tap or click so far across an element."""
    box = element.bounding_box()
    press = element.tap if page.viewport_size["width"] < 500 else element.click
    press(position={"x": share * box["width"], "y": 0.7 * box["height"]})


def readouts(figure):
    place, *values = figure.locator("b").all_inner_texts()
    return number(place), list(map(number, values))


@WIDTHS
def test_it_leads_with_the_answer_and_its_ranges(jump_run, visit, width):
    page, metrics = visit(jump_run.folder, width), jump_run.champion.metrics
    claim = page.locator(".claim").first
    expect(claim).to_be_in_viewport()
    assert re.search(
        r"jump height is [\d.]+ m, \w+ the expected 0.36 to 0.58 m", claim.inner_text()
    )
    assert number(claim.locator("strong").inner_text()) == shown(metrics["jump_height"])
    assert "The apex above standing" in claim.inner_text()
    for name, (low, high) in jump_run.experiment.expected.items():
        _, value, span = page.locator(f"[data-metric={name}] td").all_inner_texts()
        assert number(value) == shown(metrics[name])
        assert ("outside" in span) != (low <= metrics[name] <= high)
    for limit in jump_run.limits():
        assert limit.replace("`", "") in page.inner_text("#answer")
    assert not page.locator("#status").count()


@WIDTHS
def test_the_player_pauses_steps_scrubs_and_changes_speed(jump_run, visit, width):
    page = visit(jump_run.folder, width)
    times = read(jump_run.folder, "motion.json")["champion"]["time"]
    page.wait_for_function("document.getElementById('time').value > 0.01")
    press_on(page, page.locator("#play"), 0.5)
    paused, pose = clock(page), page.inner_html("#stage")
    page.wait_for_timeout(100)
    assert (clock(page), page.inner_html("#stage")) == (paused, pose)

    page.press("#screen", "Home")
    press_on(page, page.locator("#forward"), 0.5)
    page.press("#screen", "ArrowRight")
    assert clock(page) == times[2] and page.inner_html("#stage") != pose
    press_on(page, page.locator("#back"), 0.5)
    assert clock(page) == times[1]
    press_on(page, page.locator("#time"), 0.5)
    assert clock(page) == pytest.approx(times[-1] / 2, abs=0.02)

    page.clock.install()
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 5)
    page.select_option("#speed", "0.1")
    page.press("#screen", "Home")
    page.press("#screen", " ")
    page.clock.run_for(1000)
    assert clock(page) == pytest.approx(0.1, abs=0.005)
    assert "ground force" in page.inner_text("#legend")


@WIDTHS
def test_charts_share_the_clock_and_show_the_files_values(jump_run, visit, width):
    page = visit(jump_run.folder, width, **STILL)
    charts, figures = read(jump_run.folder, "motion.json")["charts"], page.locator("#motion figure")
    figures.nth(1).evaluate("figure => figure.scrollIntoView({block: 'end'})")
    press_on(page, figures.nth(1).locator(".area"), 0.4)
    page.mouse.move(0, 0)
    expect(page.locator("#stage")).to_be_in_viewport()
    assert clock(page) == pytest.approx(0.4 * charts[1]["curves"][0]["x"][-1], abs=0.01)
    for i in (1, 3):
        figures.nth(i).scroll_into_view_if_needed()
        expect(figures.nth(i).locator(".cursor")).to_be_visible()
        time, values = readouts(figures.nth(i))
        sample = np.abs(np.array(charts[i]["curves"][0]["x"]) - time).argmin()
        assert time == pytest.approx(clock(page), abs=1e-3)
        assert values == shown([curve["y"][sample] for curve in charts[i]["curves"]])
    assert "take-off" in figures.nth(1).inner_text()
    before = clock(page)
    figures.nth(3).press("ArrowRight")
    assert clock(page) > before


@WIDTHS
def test_a_generation_shows_its_own_scores_even_after_back(jump_run, visit, width):
    page, (log, champion) = visit(jump_run.folder, width, **STILL), outcome(jump_run.folder)
    assert scores(page)["objective"] == shown(champion["objective"])
    page.fill("#generation", "9")
    expected = {name: term["leader"] for name, term in log[9]["terms"].items()}
    assert scores(page) == shown({"fitness": log[9]["fitness"]["best"], **expected})
    assert f"generation 9, in the phase {log[9]['phase']}" in page.inner_text("#caption")

    figure = page.locator("#chart-objective figure").first
    press_on(page, figure.locator(".area"), 3.5 / len(log))
    page.mouse.move(0, 0)
    assert "generation 3," in page.inner_text("#caption")
    keys = ("champion", "best", "median")
    assert readouts(figure) == (3, shown([log[3]["objective"][key] for key in keys]))

    pose = page.inner_html("#stage")
    page.goto("about:blank")
    page.go_back()
    assert page.input_value("#generation") == "3" and "generation 3," in page.inner_text("#caption")
    assert page.inner_html("#stage") == pose


def test_it_reads_on_a_phone_in_the_dark_and_without_scripts(jump_run, visit):
    page = visit(jump_run.folder, 375, color_scheme="dark")
    page.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    everything = page.locator("body *:not(script)")
    sizes = everything.evaluate_all("all => all.map(e => parseFloat(getComputedStyle(e).fontSize))")
    assert min(sizes) >= 12
    tables = page.locator(".scrolls")
    assert tables.evaluate_all("all => all.every(e => e.scrollWidth <= e.clientWidth)")
    expect(page.locator("body")).to_have_css("background-color", "rgb(22, 24, 28)")

    plain = visit(jump_run.folder, 375, java_script_enabled=False)
    expect(plain.locator("#play")).to_be_hidden()
    assert plain.locator("#stage .polygon, #stage .line").nth(1).bounding_box()["height"] > 20
    assert plain.locator("#chart-champion .area path").first.bounding_box()["width"] > 200


@WIDTHS
def test_a_new_evaluation_reaches_the_top_of_the_page(visit, width):
    run = quick("push", generations=2, population=8, overrides={"evaluation.episodes": 2})
    result = run.evaluate({"friction": [0.02, 0.5], "mass": [0.2, 5]}, 4, jobs=0)
    page = visit(run.folder, width)
    assert 0 < result.success < 1
    assert number(page.inner_text(".claim strong")) == pytest.approx(100 * result.success, abs=0.5)
    cells = page.locator("#evaluation-2 .heat td").all_inner_texts()
    assert list(map(number, cells)) == [result.cells[i].success for i in (2, 3, 0, 1)]
    top, search = (page.locator(part).first.bounding_box()["y"] for part in (".heat", "#search"))
    assert top < min(1000, search)


def test_a_running_search_is_watched_and_a_stopped_one_says_so(visit):
    pages = []

    def watch(line):
        if line["generation"] == 1:
            pages.append(visit("run", alone=False))
            assert "Running: 1 of 7 generations" in pages[0].inner_text("#status")
            assert "1 generation," in pages[0].inner_text("body")
        if line["generation"] == 4:
            raise KeyboardInterrupt

    with suppress(KeyboardInterrupt):
        quick(slider(), out="run", plots=True, callback=watch)
    status = pages[0].locator("#status")
    expect(status).to_contain_text("stopped after 5 of 7 generations", timeout=15_000)
    evo.resume("run", jobs=0, progress=False, plots=False)
    pages[0].reload()
    assert not status.count()


def test_a_comparison_and_a_sweep_lead_to_their_runs_and_back(visit, command):
    experiment, quiet = write_slider("a.toml"), {"seeds": 2, "jobs": 0, "progress": False}
    compared = evo.compare([experiment, f"{experiment}@optimizer.kind=ga"], out="both", **quiet)
    swept = evo.sweep(experiment, "cart_mass", [1, 2], out="masses", **quiet)
    seeds = [seed for variant in compared.variants for seed in variant.seeds]
    for folder, text, place in [
        ("both", seeds[-1]["objective"], seeds[-1]["folder"]),
        ("masses", swept.outcomes[-1].objective, swept.outcomes[-1].folder),
    ]:
        first = Path(folder, "report.html").read_text()
        for path in Path(folder).rglob("report.html"):
            path.unlink()
        command("plot", folder)
        assert Path(folder, "report.html").read_text() == first
        page = visit(folder, 375, alone=False)
        assert number(page.locator("#runs a").last.inner_text()) == shown(text)
        page.locator("#runs a").last.tap()
        page.wait_for_selector("#scores dd")
        assert scores(page)["objective"] == shown(
            read(f"{folder}/{place}", "best.json")["objective"]
        )
        page.tap("#parent")
        expect(page.locator("#runs")).to_be_visible()
    used = visit("both").inner_text("#method").partition("used")[2]
    assert number(used) == min(seed["rollouts"] for seed in seeds)


def test_a_member_of_the_front_plays_with_its_scores(visit):
    phases = [{"name": "trade", "generations": 6}]
    run = quick(slider(pareto={"error": -1, "force": -1}, phase=phases), plots=True)
    page = visit(run.folder)
    page.locator("#members button").last.click()
    assert page.inner_text("#caption") == f"Member {len(run.front) - 1} of the front"
    assert scores(page)["force"] == shown(run.front[-1].metrics["force"])


def test_identify_gives_one_set_of_estimates_and_says_of_what():
    run = quick("identify", generations=1, population=4)
    text = evo.plot(run.folder)[-1].read_text()
    assert "a rubber block, from a simulated recording" in text
    assert f"{read(run.folder, 'findings.json')['rows'][0]['estimate']:.4g}" in text
    assert str(run.champion.params["friction"]) not in text


def test_settings_are_in_words():
    phase = {"name": "only", "generations": 1, "dynamics": RANDOM_MASS}
    text = quick(slider(phase=[phase])).plot()[-1].read_text()
    assert "cart_mass uniform 0.5 to 3<" in text and "1 generation," in text


def test_a_scene_that_draws_nothing_has_a_page(visit):
    page = visit(quick(point(1), plots=True).folder)
    assert not page.locator("#player").count() and "distance is" in page.inner_text(".claim")


@pytest.mark.parametrize(("folder", "is_stopped"), [("jump", False), ("arm/run", True)])
def test_a_released_run_gets_the_same_page(folder, is_stopped, visit):
    (ROOT / "tests" / "released" / "format-1" / folder).copy(Path("old"))
    evo.plot("old")
    page = visit("old", **STILL)
    assert page.locator("#status").count() == is_stopped
    page.locator("#motion figure").first.scroll_into_view_if_needed()
    expect(page.locator("#motion .cursor").first).to_be_visible()
