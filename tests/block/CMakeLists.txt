narrowfp_python_test(blocks test_block_values.py test_block_layouts.py LABEL plain)
narrowfp_c_test(block_pieces pieces.c LIBRARIES narrowfp)
