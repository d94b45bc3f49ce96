"""Running notebooks in JupyterLab, in a real browser."""

import nbformat
from playwright.sync_api import expect

from cellmotility.reproduce.pairs import FOLDED, write_notebook

PATIENCE = 180_000  # in ms: a first run compiles the kernels


def run_all_and_save(browser, server, file):
    """Do as a reader would, and return the page and the notebook that was saved."""
    page = browser.new_page(viewport={"width": 1200, "height": 3000})
    page.set_default_timeout(PATIENCE)
    path = file.relative_to(server.root).as_posix()
    page.goto(f"{server.url}lab/workspaces/{file.stem}/tree/{path}?token={server.token}")
    page.get_by_text("| Idle").wait_for()
    page.get_by_role("menuitem", name="Run", exact=True).click()
    page.locator('.lm-Menu [data-command="runmenu:run-all"]').click()

    count = sum(cell.cell_type == "code" for cell in nbformat.read(file, 4).cells)
    last_prompt = page.locator(".jp-CodeCell .jp-InputPrompt").last
    red = page.locator('[data-mime-type="application/vnd.jupyter.stderr"]')  # errors and warnings
    last_prompt.filter(has_text=f"[{count}]").or_(red).first.wait_for()
    assert not red.all_inner_texts()
    page.get_by_text("| Idle").wait_for()

    def is_saving(response):
        return response.request.method == "PUT" and "api/contents" in response.url

    with page.expect_response(is_saving) as saved:
        page.keyboard.press("ControlOrMeta+s")
    assert saved.value.ok
    return page, nbformat.read(file, 4)


def test_start_here_runs_from_top_to_bottom(browser, server):
    script = server.root / "copies/00_start_here.py"  # it has no stored outputs to mislead us
    text = script.read_bytes()
    page, saved = run_all_and_save(browser, server, script.with_suffix(".ipynb"))
    expect(page.locator(".jp-OutputArea img")).to_be_visible()
    expect(page.locator(".jp-OutputArea").get_by_text("α = 1.")).to_be_visible()
    kinds = {output.get("name") for cell in saved.cells for output in cell.get("outputs", [])}
    assert "stdout" in kinds and "stderr" not in kinds
    assert script.read_bytes() == text

    page.get_by_role("link", name="Do these cells walk at random?").click()
    expect(page.get_by_role("heading", name="1. Do these cells walk at random?")).to_be_visible(
        timeout=PATIENCE
    )
    page.close()


def test_what_only_a_live_notebook_does(browser, server):
    sources = [
        "from cellmotility import parallel\n"
        "from cellmotility.reports.report import Report\n"
        "parallel.PROGRESS_DELAY_SECONDS = 0\n"
        "report = Report()",
        "for _ in parallel.progress(range(3), 'counting'):\n    pass",
        "report.conclude('Look here.', alarm=True)\nprint(list(report.parts)[-1])",
    ]
    file = server.root / "live.ipynb"
    cells = [nbformat.v4.new_code_cell(source) for source in sources]
    write_notebook(nbformat.v4.new_notebook(cells=cells), file)
    page, saved = run_all_and_save(browser, server, file)

    assert [output.get("data") for output in saved.cells[1].outputs] == [{}]  # the bar is gone
    alarm = page.locator(".jp-OutputArea .mathjax_ignore")
    expect(alarm).to_have_css("border-left-color", "rgb(213, 94, 0)")
    assert saved.cells[2].outputs[-1].text == f"cell {saved.cells[2].id}\n"
    page.close()


def test_a_slider_redraws_its_picture_and_a_solution_unfolds(browser, server):
    slider = (
        "from cellmotility.reproduce.run import Run\n"
        "run = Run('electrotaxis/test', 'quick', 0, 'auto', 'out')\n"
        "draw = lambda ax, slope: ax.plot([0, 1], [0, slope])\n"
        "run.slider(draw, {'slope': [1, 2, 3]}, 'A <line> for $1 or $2.', 'made up')"
    )
    cells = [
        nbformat.v4.new_code_cell(slider),
        nbformat.v4.new_markdown_cell("#### Solution", metadata={FOLDED: True}),
        nbformat.v4.new_code_cell("print(6 * 7)"),
        nbformat.v4.new_markdown_cell("## Read on"),
        nbformat.v4.new_code_cell("pass"),
    ]
    file = server.root / "lecture.ipynb"
    write_notebook(nbformat.v4.new_notebook(cells=cells), file)
    page, saved = run_all_and_save(browser, server, file)
    assert any("image/png" in output.get("data", {}) for output in saved.cells[0].outputs)
    expect(page.get_by_text("A <line> for $1 or $2.", exact=True)).to_be_visible()

    picture = page.locator(".jp-OutputArea img")
    before = picture.get_attribute("src")
    page.locator(".noUi-handle").press("ArrowRight")
    expect(picture).not_to_have_attribute("src", before, timeout=PATIENCE)

    answer = page.locator(".jp-OutputArea").get_by_text("42", exact=True)
    expect(answer).to_be_hidden()
    page.get_by_text("1 cell hidden").click()
    expect(answer).to_be_visible()
    page.close()
