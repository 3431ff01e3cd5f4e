narrowfp_python_test(hipcc test_hipcc.py)
narrowfp_python_test(hip_programs test_hip_programs.py)
narrowfp_python_test(hip_mistakes test_hip_mistakes.py LABEL plain)
narrowfp_python_test(hip_examples test_hip_examples.py LABEL plain)
narrowfp_python_test(hip_acceptance test_hip_acceptance.py LABEL plain)
narrowfp_python_test(hip_sanitizers test_hip_sanitizers.py LABEL peers)

narrowfp_python_test(
    hip_clang test_hipcc.py test_hip_programs.py test_hip_mistakes.py test_hip_acceptance.py
    LABEL peers)
set_property(TEST hip_clang APPEND PROPERTY ENVIRONMENT NARROWFP_CXX=clang++-16)
