narrowfp_python_test(presets test_presets.py LABEL plain)
narrowfp_python_test(producers test_producer_blocks.py test_producer_casts.py
                     test_producer_releases.py LABEL peers)
