"""The package as users get it: from the wheel and from a git URL, in a clean environment."""

import os
import re
import subprocess
import sys
import tarfile
import zipfile

import pytest

KERNEL = """
#include <hip/hip_runtime.h>
#include <hip/hip_fp8.h>
#include <cstdio>

__global__ void narrow(__hip_fp8_e4m3 *out)
{
    const __hip_fp8_e4m3 value(1.3f * threadIdx.x);
    out[threadIdx.x] = value;
}

int main()
{
    __hip_fp8_e4m3 *out;
    hipMallocManaged(&out, 4);
    narrow<<<1, 4>>>(out);
    hipDeviceSynchronize();
    std::printf("%g\\n", float(out[3]));
}
"""
SCRIPT = """
import narrowfp, numpy, sys
assert narrowfp.__file__.startswith(sys.prefix)
x = numpy.linspace(-6, 6, 128, dtype="f4").reshape(2, 64)
narrowfp.testing.assert_close(narrowfp.quantize(x, "mxfp4"), x)
narrowfp.save("x.safetensors", {"w": x})
print(narrowfp.__version__, narrowfp.encode(448.0, "e4m3"))
"""
#: What the manylinux standard lets a wheel expect of the system.
SYSTEM_LIBRARY = r"lib(c|m|z|dl|rt|pthread|gcc_s|stdc\+\+)\.so"


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("packages")


@pytest.fixture(scope="module")
def run(scratch):
    ours = ("PYTHONPATH", "LD_LIBRARY_PATH", "NARROWFP", "CCACHE")
    environment = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
    # Both builds start from nothing, but the second finds its objects in ccache.
    environment |= {
        "TMPDIR": str(scratch),
        "SKBUILD_BUILD_DIR": "build/wheel",
        "CMAKE_C_COMPILER_LAUNCHER": "ccache",
        "CCACHE_DIR": os.environ.get("CCACHE_DIR", str(scratch / "ccache")),
        "CCACHE_BASEDIR": str(scratch),
        "VENV": sys.prefix,
    }

    def run(*command, cwd=scratch):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        done = subprocess.run(command, cwd=cwd, env=environment, check=False, **options)
        assert done.returncode == 0, done.stdout
        return done.stdout

    return run


@pytest.fixture(scope="module")
def dist(run, root, scratch):
    run(root / "tools/wheel", "dist")
    return scratch / "dist"


def install(run, folder, requirement):
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    pip = [sys.executable, "-m", "pip", "--python", folder / "bin/python"]
    run(*pip, "install", "--no-compile", requirement)
    return folder


def check_the_main_job(run, folder):
    programs = folder / "bin"
    version, code = run(programs / "python", "-c", SCRIPT, cwd=folder).split()
    assert code == "126"
    assert version in run(programs / "narrowfp", "--version")
    convert = ["convert", "x.safetensors", "q.safetensors", "--to", "nvfp4"]
    run(programs / "narrowfp", *convert, cwd=folder)
    assert "match" in run(
        programs / "narrowfp", "compare", "q.safetensors", "x.safetensors", cwd=folder
    )

    (folder / "narrow.hip").write_text(KERNEL)
    run(programs / "narrowfp-hipcc", "-g", "-O0", "narrow.hip", "-o", "narrow", cwd=folder)
    assert run(folder / "narrow") == "4\n"
    commands = ["-ex", "narrowfp break narrow.hip:9 --thread 2", "-ex", "run"]
    commands += ["-ex", "print threadIdx.x", "-ex", "print value"]
    shown = run(programs / "narrowfp-gdb", "-nx", "-batch", *commands, "narrow", cwd=folder)
    assert shown.endswith("$1 = 2\n$2 = 2.5\n"), shown


def test_the_wheel_runs_the_main_job_on_its_own_libraries(run, dist, scratch):
    (wheel,) = dist.glob("narrowfp-*-py3-none-manylinux*.whl")
    folder = install(run, scratch / "from wheel", wheel)
    check_the_main_job(run, folder)

    (package,) = folder.glob("lib/*/site-packages/narrowfp")
    needs = run("ldd", *package.glob("bin/*"), *package.glob("lib/*.so.0"))
    assert "jansson" in needs
    for name, place in re.findall(r"(\S+) => (.*)", needs):
        assert place.startswith(str(folder)) or re.match(SYSTEM_LIBRARY, name), needs


def test_what_the_archives_hold(dist):
    with tarfile.open(next(dist.glob("*.tar.gz"))) as sdist:
        assert not [name for name in sdist.getnames() if re.search(r"^[^/]*/(build|\.venv)", name)]
    with zipfile.ZipFile(next(dist.glob("*.whl"))) as wheel:
        names = "\n".join(wheel.namelist())
    for name in ("narrowfp/py.typed", "licenses/LICENSE", "licenses/libjansson"):
        assert name in names


def test_an_install_from_a_git_url_runs_the_main_job(run, root, scratch):
    git = ["git", "--git-dir", scratch / "narrowfp.git", "--work-tree", root]
    run("git", "init", "--bare", "narrowfp.git")
    run(*git, "add", "--all", cwd=root)
    run(*git, "-c", "user.name=test", "-c", "user.email=", "commit", "--message=Snapshot", cwd=root)
    folder = install(run, scratch / "from git", f"git+file://{scratch}/narrowfp.git")
    check_the_main_job(run, folder)
