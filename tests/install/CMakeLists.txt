narrowfp_python_test(installed_tree test_installed_tree.py LABEL plain)
narrowfp_python_test(public_surface test_public_surface.py LABEL plain)
narrowfp_python_test(packages test_packages.py LABEL peers)
