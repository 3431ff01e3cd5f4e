"""The lanes of a kernel on an NVIDIA GPU, under cuda-gdb."""
