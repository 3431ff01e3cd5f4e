narrowfp_python_test(cuda_gdb test_cuda_gdb_values.py test_cuda_gdb_lanes.py LABEL gpu)

# This needs no GPU, so it runs with the peers as well.
narrowfp_python_test(cuda_gdb_host test_cuda_gdb_host.py LABEL gpu)
set_property(TEST cuda_gdb_host APPEND PROPERTY LABELS peers)
