narrowfp_python_test(python test_python_arrays.py test_python_convert.py test_python_compare.py
                     test_python_files.py test_python_checkpoints.py LABEL plain)
narrowfp_python_test(python_torch test_python_torch.py LABEL peers)
narrowfp_python_test(python_dask test_python_dask.py LABEL peers)
narrowfp_python_test(python_wheel test_python_wheel.py LABEL peers)
