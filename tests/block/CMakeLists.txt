narrowfp_python_test(blocks test_block_values.py test_block_layouts.py LABEL plain)
