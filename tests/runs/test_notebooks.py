import ast
import re
import subprocess
import symtable
import sys

import nbformat
import papermill
import pytest
from tiny import smoke_run

from mhqg_lib.errors import KitError
from mhqg_lib.runs.params import Params
from mhqg_lib.runs.profiles import KIT
from mhqg_lib.runs.runner import find_notebooks, run_notebooks

NOTEBOOKS = find_notebooks()


def read(path):
    return nbformat.read(path, as_version=4)


def tagged(notebook, tag):
    return [cell for cell in notebook.cells if tag in cell.metadata.get("tags", ())]


def printed(cell):
    return "".join(output.get("text", "") for output in cell.outputs)


@pytest.fixture(scope="module")
def solved(tmp_path_factory):
    """The smoke profile through every notebook, with each folded solution run after its open exercise."""
    folder = tmp_path_factory.mktemp("a folder with {braces}")
    for path in NOTEBOOKS:
        notebook = read(path)
        for cell in tagged(notebook, "solution"):
            code = re.search(r"```python\n(.*?)```", cell.source, re.DOTALL)[1]
            cell.update(nbformat.v4.new_code_cell(code, metadata=cell.metadata))
        nbformat.write(notebook, folder / path.name)
    run_notebooks(smoke_run(folder / "out"), find_notebooks(folder=folder))
    return folder


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_every_notebook_runs_and_its_solutions_are_right(solved, path):
    notebook = read(solved / "out" / "notebooks" / path.name)
    solutions = tagged(notebook, "solution")
    assert len(solutions) == len(tagged(notebook, "exercise")) >= 2
    assert all("Correct." in printed(cell) for cell in solutions)
    assert not any("Correct." in printed(cell) for cell in tagged(notebook, "exercise"))


def test_the_report_is_self_contained(solved):
    page = (solved / "out" / "report.html").read_text(encoding="utf-8")
    sources = re.findall(r'(?:src|href)="(.{5})', page)
    assert len(sources) >= 4
    assert set(sources) == {"data:"}


def test_only_notebooks_with_new_inputs_or_lost_products_start_a_kernel(solved, monkeypatch):
    started, execute = [], papermill.execute_notebook

    def spy(source, *arguments, **options):
        started.append(re.search(r"(\d\d)_\w+\.ipynb$", source)[1])
        return execute(source, *arguments, **options)

    monkeypatch.setattr(papermill, "execute_notebook", spy)
    run_notebooks(smoke_run(solved / "out"), find_notebooks(folder=solved))
    assert started == []
    (solved / "out" / "report.html").unlink()
    run_notebooks(smoke_run(solved / "out"), find_notebooks(folder=solved))
    assert started == ["10"]


@pytest.mark.parametrize(("number", "others"), [("03", "ruby"), ("05", "plain")])
def test_a_lesson_runs_when_none_of_its_experiments_is_selected(tmp_path, number, others):
    run_notebooks(smoke_run(tmp_path, select=others), find_notebooks([number]))
    assert len(list(tmp_path.glob(f"notebooks/{number}_*.ipynb"))) == 1
    assert not (tmp_path / "models").exists()


def test_a_failed_cell_is_named_and_leaves_no_stale_result(tmp_path):
    run = smoke_run(tmp_path / "out")
    run.data_summary("starter")
    (run.folder / "results.json").write_text("from other parameters")
    notebook = read(NOTEBOOKS[0])
    notebook.cells = [*tagged(notebook, "parameters"), nbformat.v4.new_code_cell("1 / 0")]
    nbformat.write(notebook, tmp_path / "10_broken.ipynb")
    with pytest.raises(KitError, match=r"10_broken\.ipynb failed in cell \[3\]: ZeroDivisionError"):
        run_notebooks(run, [tmp_path / "10_broken.ipynb"])
    assert not (run.folder / "results.json").exists()


def plain_papermill(folder, *options):
    command = [
        sys.executable,
        "-m",
        "papermill",
        *find_notebooks(["10"]),
        "out.ipynb",
        "-f",
        KIT / "params/smoke.yaml",
    ]
    return subprocess.run([*command, *options], cwd=folder, capture_output=True, text=True, check=False)


def test_the_results_notebook_alone_under_plain_papermill_builds_all_it_needs(tmp_path):
    result = plain_papermill(tmp_path)
    assert result.returncode == 0, result.stderr
    assert (tmp_path / "outputs/smoke/report.html").exists()
    assert (tmp_path / "outputs/smoke/models/starter/plain_bart/model.safetensors").exists()


def test_plain_papermill_refuses_a_misspelled_parameter(tmp_path):
    result = plain_papermill(tmp_path, "-p", "backbon", "t5-base")
    assert result.returncode != 0
    assert "Did you mean 'backbone'" in result.stderr


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_the_parameters_cell_holds_every_parameter_as_a_literal(path):
    notebook = read(path)
    (cell,) = tagged(notebook, "parameters")
    values = {line.targets[0].id: ast.literal_eval(line.value) for line in ast.parse(cell.source).body}
    assert values == dict.fromkeys(Params.model_fields) | {"profile": "quick"}
    # A learner may run the opening cell again, so no later cell may reuse a parameter's name.
    later = "\n".join(other.source for other in notebook.cells if other.cell_type == "code" and other != cell)
    symbols = symtable.symtable(later, path.name, "exec").get_symbols()
    assert not {symbol.get_name() for symbol in symbols if symbol.is_assigned()} & set(values)


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_committed_notebooks_read_well_unrun(path):
    notebook, text = read(path), path.read_text(encoding="utf-8")
    assert all(cell.execution_count for cell in notebook.cells if cell.cell_type == "code")
    assert not re.search(r'vnd.jupyter.widget|"output_type": "error"|/(home|Users|tmp|root|work)/\w+/', text)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert not [
        o for o in outputs if re.match(r"<|\w+\(", o.get("data", {}).get("text/plain", ""))
    ]  # a raw repr
    assert len(text) < 600_000
