narrowfp_python_test(python test_python_arrays.py test_python_convert.py test_python_compare.py
                     test_python_files.py LABEL plain)
narrowfp_python_test(python_torch test_python_torch.py LABEL peers)
