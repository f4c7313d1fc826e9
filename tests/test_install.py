"""The package outside its checkout, and the cache of compiled code."""

import inspect
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import paleale

ROOT = Path(__file__).parents[1]


def python(*arguments, **environment):
    command = [sys.executable, *map(str, arguments)]
    settings = os.environ | {name: str(value) for name, value in environment.items()}
    done = subprocess.run(command, env=settings, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done


@pytest.fixture
def project(tmp_path):
    copy = tmp_path / "project"
    shutil.copytree(ROOT / "src", copy / "src", ignore=shutil.ignore_patterns("__pycache__"))
    for name in "pyproject.toml", "README.md":
        shutil.copy(ROOT / name, copy)
    return copy


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_it_runs_from_a_read_only_install(project, tmp_path, source):
    offline, site = ("--no-deps", "--no-build-isolation", "--no-index"), tmp_path / "site"
    if source == "wheel":
        python("-m", "pip", "wheel", *offline, "--wheel-dir", tmp_path, project)
        (package,) = tmp_path.glob("*.whl")
    elif shutil.which("git"):
        for command in "init", "add .", "-c user.name=test -c user.email=test@example.org commit -m test":
            subprocess.run(["git", *command.split()], cwd=project, check=True, capture_output=True)
        package = f"git+{project.as_uri()}"
    else:
        pytest.skip("git is not installed")
    python("-m", "pip", "install", *offline, "--target", site, package)
    data = {path.relative_to(project / "src") for path in (project / "src").rglob("*.*")}
    installed = {path.relative_to(site) for path in site.rglob("*") if path.is_file()}
    assert data <= installed

    # Root ignores permissions, so the test is that nothing there is written. One cache is unusable too.
    cache = tmp_path / "cache" if source == "wheel" else project / "README.md" / "cache"
    environment = {"PYTHONPATH": site, "PALEALE_CACHE": cache, "PYTHONDONTWRITEBYTECODE": 1}
    assert str(site) in python("-c", "import paleale; print(paleale.__file__)", **environment).stdout
    flags = "--engine", "ale", "--episodes", 1, "--eval-episodes", 0, "--json", "--out", tmp_path / "run"
    done = python("-m", "paleale", "train", "pong", *flags, **environment)
    assert json.loads(done.stdout)["episodes"] == 1 and "Compiling" in done.stderr
    assert {path.relative_to(site) for path in site.rglob("*") if path.is_file()} == installed


def test_an_edit_to_a_callee_in_another_file_is_never_missed(project, tmp_path):
    package = project / "src" / "paleale"
    (package / "callee.py").write_text(
        "from paleale.kernels.compiler import inline\n@inline\ndef number():\n    return 1\n"
    )
    (package / "middle.py").write_text("from paleale.callee import (\n    number,\n)\n")
    (package / "caller.py").write_text(
        "from paleale import middle\nfrom paleale.kernels.compiler import kernel\n"
        "@kernel\ndef answer():\n    return middle.number()\n"
    )

    def answer():
        script = "from paleale.caller import answer; print(answer())"
        done = python("-B", "-c", script, PYTHONPATH=project / "src", PALEALE_CACHE=tmp_path / "cache")
        return int(done.stdout), "Compiling" in done.stderr

    assert [answer(), answer()] == [(1, True), (1, False)]
    (package / "callee.py").write_text((package / "callee.py").read_text().replace("1", "2"))
    assert answer() == (2, True)
    for index in (tmp_path / "cache").rglob("*.nbi"):
        index.write_bytes(index.read_bytes()[:20])
    assert [answer(), answer()] == [(2, True), (2, False)]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="it needs fork")
def test_a_forked_worker_can_compile(tmp_path):
    script = (
        "import multiprocessing, numpy; from paleale.search.seen import fingerprints\n"
        "with multiprocessing.get_context('fork').Pool(2) as pool:\n"
        "    print(len(pool.map(fingerprints, [numpy.ones((1, 4), numpy.uint8)] * 2)))"
    )
    assert python("-c", script, PALEALE_CACHE=tmp_path).stdout == "2\n"


def test_every_public_function_has_a_signature_that_tools_can_read():
    public = [getattr(paleale, name) for name in paleale.__all__]
    methods = [member for kind in filter(inspect.isclass, public) for member in vars(kind).values()]
    functions = list(filter(inspect.isfunction, public + methods))
    assert paleale.train in functions and paleale.Encoder.encode in functions
    assert all(inspect.signature(function) for function in functions)
