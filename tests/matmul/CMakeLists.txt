narrowfp_c_test(matmul_kernels test_kernels.c LIBRARIES narrowfp_static)
narrowfp_c_test(matmul_bound test_bound.c LIBRARIES narrowfp_static)
narrowfp_python_test(matmul_command test_matmul_command.py)
narrowfp_python_test(
    matmul_results test_matmul_captures.py test_scaled_mm.py::test_small_shapes
    test_matmul_python.py test_mfma.py LABEL plain)
narrowfp_python_test(matmul_peers test_mmasim.py test_scaled_mm.py::test_large_shapes LABEL peers)
