if(TARGET narrowfp_program)
    narrowfp_python_test(cli test_calculator.py test_inspect.py test_show.py test_compare_command.py
                         test_identify.py)
    narrowfp_python_test(cli_memory test_memory.py LABEL plain)
endif()
