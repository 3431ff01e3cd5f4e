"""An installed tree works after being moved, with nothing from the checkout or the build."""

import json
import re

import pytest
from commands import run
from test_public_surface import OUR_NAMES

PROGRAMS = ("narrowfp", "narrowfp-hipcc", "narrowfp-gdb")
USER = """
#include <narrowfp/io.h>
#include <stdio.h>
int main(void)
{
    const float value = 448;
    uint8_t code = 0;
    nfp_cast(&code, NFP_E4M3, &value, NFP_F32, 1, NULL, NULL);
    const nfp_tensor saved = {NFP_E4M3, 1, {1}, &code};
    printf("%#x\\n", code);
    return nfp_save("x.safetensors", (const char *[]){"x"}, &saved, 1, NULL);
}
"""
KERNEL = """#include <hip/hip_fp8.h>
#include <hip/hip_runtime.h>
__global__ void kernel()
{
    __hip_fp8_e4m3 value(threadIdx.x * 0.5f);
    asm("nop");
}
int main() { kernel<<<1, 8>>>(); return hipDeviceSynchronize(); }
"""


@pytest.fixture
def user(tmp_path):
    (tmp_path / "user.c").write_text(USER)
    return tmp_path


def test_nothing_points_at_the_checkout_or_the_build(prefix, root, build):
    assert not [path for path in prefix.rglob("*") if not path.resolve().is_relative_to(prefix)]
    folders = ("-e", root, "-e", build, "-e", prefix.with_name("first"))
    assert run("grep", "-rlF", *folders, prefix, status=None).stdout == ""


def test_libraries_have_sonames_and_static_forms(prefix):
    for name in ("narrowfp", "narrowfp-io", "narrowfp-simt", "narrowfp-testkit"):
        assert f"[lib{name}.so.0]" in run("readelf", "-d", prefix / f"lib/lib{name}.so").stdout
        symbols = run("nm", "-gj", "--defined-only", prefix / f"lib/lib{name}.a").stdout.split()
        assert symbols
        assert [symbol for symbol in symbols if not OUR_NAMES.match(symbol)] == []


@pytest.mark.parametrize("static", [False, True])
def test_pkg_config(prefix, user, static):
    def flags(*names):
        path = prefix / "lib/pkgconfig"
        return run("pkg-config", "--cflags", "--libs", *names, PKG_CONFIG_PATH=path).stdout.split()

    chosen = flags("narrowfp-io", *["--static"] * static)
    if static:
        chosen = [re.sub(r"^-l(narrowfp.*)", r"-l:lib\1.a", flag) for flag in chosen]
    run("cc", "user.c", *chosen, cwd=user)
    libraries = "" if static else prefix / "lib"
    assert run("./a.out", cwd=user, LD_LIBRARY_PATH=libraries).stdout == "0x7e\n"
    assert "448" in run(prefix / "bin/narrowfp", "show", user / "x.safetensors").stdout


def test_cmake_package(prefix, user):
    (user / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.16)\nproject(user C)\n"
        "find_package(narrowfp 0.1 REQUIRED COMPONENTS ${PARTS})\n"
        "add_executable(user user.c)\ntarget_link_libraries(user narrowfp::io)\n"
    )
    run("cmake", "-Bout", f"-DCMAKE_PREFIX_PATH={prefix}", "-DPARTS=io;hipcc", cwd=user)
    run("cmake", "--build", "out", cwd=user)
    assert run("out/user", cwd=user).stdout == "0x7e\n"
    refused = run("cmake", "-Bout", "-DPARTS=teapot", cwd=user, status=1)
    assert "without 'teapot'" in refused.stderr


def test_a_kernel_is_built_and_debugged_with_one_line_in_gdbinit(prefix, tmp_path):
    (tmp_path / "kernel.hip").write_text(KERNEL)
    (tmp_path / ".gdbinit").write_text(f"source {prefix}/share/narrowfp/gdb/load.py\n")
    run(prefix / "bin/narrowfp-hipcc", "-g", "-O0", "kernel.hip", cwd=tmp_path)
    commands = ("-ex", "break 6 if $_lane == 5", "-ex", "run", "-ex", "print value")
    for debugger, home in (("gdb", tmp_path), (prefix / "bin/narrowfp-gdb", prefix)):
        printed = run(debugger, "-batch", *commands, "a.out", cwd=tmp_path, HOME=home).stdout
        assert "$1 = 2.5" in printed


def test_the_manual_comes_with_the_examples_that_it_names(prefix):
    manual = prefix / "share/doc/narrowfp"
    text = "".join(page.read_text() for page in manual.glob("docs/*.md"))
    named = set(re.findall(r"(?<![\w/])examples/[\w/]+\.\w+", text))
    assert "examples/tutorial/mxfp8.hip" in named
    assert [name for name in named if not (manual / name).exists()] == []


def test_man_pages_hold_every_command_and_draw_no_warning(prefix):
    pages = {}
    for name in PROGRAMS:
        page = run("groff", "-man", "-ww", "-Tascii", prefix / f"share/man/man1/{name}.1")
        assert page.stderr == ""
        assert f"Usage: {name} " in page.stdout
        pages[name] = page.stdout
    for command in ("formats", "convert", "compare", "matmul"):
        assert f"Usage: narrowfp {command} " in pages["narrowfp"]


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        (["co"], {"convert", "compare"}),
        (["convert", "--sk"], {"--skip"}),
        (["convert", "--to", "mxfp6"], {"mxfp6_e2m3", "mxfp6_e3m2"}),
        (["encode", "--rounding", "nearest-"], {"nearest-even", "nearest-away", "nearest-zero"}),
        (["compare", "--like", "tor"], {"torch", "torchao"}),
        (["matmul", "--unit", "hop"], {"hopper-wgmma", "hopper-mma"}),
        (["units", "cd"], {"cdna2", "cdna3"}),
        (["show", "some"], set()),
    ],
)
def test_bash_completion(prefix, typed, offered):
    words = [str(prefix / "bin/narrowfp"), *typed]
    script = f"""source {prefix}/share/bash-completion/completions/narrowfp
        COMP_WORDS=("$@") COMP_CWORD={len(typed)}
        _narrowfp "$1" {json.dumps(words[-1])} {json.dumps(words[-2])}
        echo "${{COMPREPLY[@]}}" """
    assert set(run("bash", "-c", script, "bash", *words).stdout.split()) == offered
