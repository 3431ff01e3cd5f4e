"""The Debian package, and the headers under each compiler."""

import pytest
from commands import run

COMPILERS = {"c11": ("gcc", "clang-16"), "c++17": ("g++", "clang++-16")}


def test_the_debian_package_names_what_it_needs_and_runs(build, tmp_path):
    run("cpack", "-B", tmp_path, cwd=build)
    (package,) = tmp_path.glob("narrowfp_*.deb")
    fields = run("dpkg-deb", "--field", package, "Depends").stdout
    needed = {entry.split()[0] for entry in fields.split(",")}
    assert {"libc6", "libjansson4", "libzip4", "gdb", "g++"} <= needed
    assert not [name for name in needed if "cuda" in name or "nvidia" in name]
    run("apt-get", "install", "--simulate", package)

    run("dpkg-deb", "--extract", package, tmp_path / "root")
    assert "0x7E" in run(tmp_path / "root/usr/bin/narrowfp", "encode", "e4m3", "448").stdout
    assert not (tmp_path / "root/usr/include/hip").exists()  # That is ROCm's place.


@pytest.mark.parametrize(
    ("standard", "compiler"),
    [(standard, compiler) for standard, compilers in COMPILERS.items() for compiler in compilers],
)
def test_each_header_compiles_alone(prefix, standard, compiler):
    headers = sorted(prefix.glob("include/narrowfp/*.h"))
    assert len(headers) > 10
    for header in headers:
        flags = [f"-std={standard}", "-Wall", "-Wextra", "-Wpedantic", "-Werror", "-fsyntax-only"]
        source = f"#include <narrowfp/{header.name}>\nextern int something;\n"
        run(compiler, *flags, f"-I{prefix}/include", f"-x{standard[:-2]}", "-", stdin_text=source)
