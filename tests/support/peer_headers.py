"""Compiler flags for the C++ headers that the peers' Python packages ship."""

from importlib.metadata import distribution


def include(package, folder):
    return ["-isystem", str(distribution(package).locate_file(folder))]


def cuda_include():
    return include("nvidia-cuda-runtime", "nvidia/cu13/include")


def cutlass_include():
    return include("nvidia-cutlass", "cutlass_library/source/include") + cuda_include()


def torch_include():
    return include("torch", "torch/include")
