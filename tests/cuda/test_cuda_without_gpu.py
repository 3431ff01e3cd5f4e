"""Where no GPU can be used, the rest works and asking for one says why not."""

import sys

import pytest
from commands import run

ASK_FROM_C = """
#include <narrowfp/cuda.h>

int main(void)
{
    nfp_error error;
    nfp_tensor tensor = {.format = NFP_F32, .data = &error};
    nfp_comparison *result;
    double largest;
    int refusals = nfp_cuda_check(&error) == NFP_ERR_SYSTEM;
    refusals += nfp_cuda_convert(&tensor, &tensor, NULL, NULL, NULL) == NFP_ERR_SYSTEM;
    refusals += nfp_cuda_largest_finite(&largest, &tensor, NULL, NULL) == NFP_ERR_SYSTEM;
    refusals += nfp_cuda_compare(&result, &tensor, &tensor, NULL, NULL, NULL) == NFP_ERR_SYSTEM;
    refusals += nfp_cuda_matmul(&tensor, &tensor, &tensor, NULL, NULL, NULL) == NFP_ERR_SYSTEM;
    printf("%d: %s", refusals, error.message);
}
"""

ASK_FROM_PYTHON = """
import pathlib, numpy, narrowfp

class SaysItIsOnAGpu:
    def __dlpack_device__(self):
        return 2, 0
    def __dlpack__(self, stream):
        return numpy.ones(4).__dlpack__()

assert narrowfp.compare(numpy.ones(4), numpy.ones(4))
assert "cuda" not in pathlib.Path("/proc/self/maps").read_text().replace({build!r}, "")
narrowfp.{call}
"""


def test_every_function_refuses(build, tmp_path):
    flags = [f"-I{build}/include", f"-L{build}/lib", f"-Wl,-rpath,{build}/lib", "-lnarrowfp-cuda"]
    run("cc", "-x", "c", "-", *flags, "-o", tmp_path / "ask", stdin_text=ASK_FROM_C)
    said = run(tmp_path / "ask", CUDA_VISIBLE_DEVICES="").stdout
    assert said.startswith("5: no GPU can be used: ")


@pytest.mark.parametrize(
    ("call", "reason"),
    [
        ("compare(SaysItIsOnAGpu(), SaysItIsOnAGpu())", "no GPU can be used: "),
        ("compare(SaysItIsOnAGpu(), numpy.ones(4))", "move them to one place"),
        ("matmul_bound(SaysItIsOnAGpu(), SaysItIsOnAGpu(), 'ada')", "copy the array from the GPU"),
        ("save('unwritten.npy', SaysItIsOnAGpu())", "copy the array from the GPU"),
    ],
)
def test_python_refuses(build, tmp_path, call, reason):
    script = ASK_FROM_PYTHON.format(build=str(build), call=call)
    done = run(sys.executable, "-c", script, status=1, cwd=tmp_path, CUDA_VISIBLE_DEVICES="")
    assert reason in done.stderr.splitlines()[-1]
