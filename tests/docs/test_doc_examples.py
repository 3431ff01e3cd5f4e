"""Runs the manual's examples. A page's blocks run in order, in one scratch folder.

console   `$ command` lines, each followed by its output. A line of `...` stands for any lines, and
          `...` within a line for any text.
pycon     A doctest.
c, cpp    A program, if it has a `main`: it must build without a warning, and succeed.
"""

import doctest
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from commands import run
from pages import PAGES, ROOT, blocks

COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)


def pattern_for(output):
    lines = (line.rstrip() for line in output.strip("\n").splitlines())
    return "".join(
        r"(?:.*\n)*?" if line == "..." else ".*".join(map(re.escape, line.split("..."))) + r" *\n"
        for line in lines
    )


def run_console(text):
    for command, expected in COMMAND.findall(text):
        printed = subprocess.run(
            ["bash", "-c", command],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        ).stdout.strip("\n")
        printed += "\n" if printed else ""
        assert re.fullmatch(pattern_for(expected), printed), f"$ {command}\n{printed}"


def run_doctest(text, names, page):
    test = doctest.DocTestParser().get_doctest(text, names, page.name, None, None)
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    assert doctest.DocTestRunner(optionflags=flags).run(test, clear_globs=False).failed == 0
    names.update(test.globs)


def run_program(text, language, build):
    source = Path(f"example.{language}")
    source.write_text(text)
    compiler = "narrowfp-hipcc" if "<hip/" in text else {"c": "cc", "cpp": "c++"}[language]
    parts = [f"-l{path.stem[3:]}" for path in build.glob("lib/libnarrowfp*.so")]
    flags = ["-Wall", "-Werror", f"-I{build}/include", f"-L{build}/lib", f"-Wl,-rpath,{build}/lib"]
    run(compiler, source, "-o", "example", *flags, "-Wl,--as-needed", *parts, "-lm")
    run("./example")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(page, build, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    (tmp_path / "build").symlink_to(build)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{build}/bin:{Path(sys.executable).parent}:{os.environ['PATH']}")
    names = {}
    for language, text in blocks(page):
        if language == "console":
            run_console(text)
        elif language == "pycon":
            run_doctest(text, names, page)
        elif language in ("c", "cpp") and " main(" in text:
            run_program(text, language, build)


def test_a_wrong_example_fails():
    run_console("$ seq 3\n1\n...\n$ echo abc\na...c\n")
    for wrong in ("$ seq 3\n1\n3\n", "$ seq 2\n1\n", "$ true\n1\n", "$ echo abc\nb...\n"):
        with pytest.raises(AssertionError):
            run_console(wrong)
