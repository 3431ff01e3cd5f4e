narrowfp_c_test(io_entries entries.c LIBRARIES narrowfp-io)
narrowfp_c_test(io_conversion conversion.c LIBRARIES narrowfp-io)
narrowfp_python_test(io_files test_io_containers.py test_io_text.py test_io_convert.py)
# The sanitizers cannot start under a memory cap; tests/fuzz gives them bad files.
narrowfp_python_test(io_refusals test_io_refusals.py LABEL plain)
narrowfp_python_test(io_peers test_io_peers.py test_io_real_model.py LABEL peers)
