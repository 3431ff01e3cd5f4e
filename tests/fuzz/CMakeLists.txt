# A few thousand inputs for each reader; `make fuzz` gives each ten minutes.
add_test(NAME fuzz COMMAND ${NARROWFP_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/fuzz.py
                           ${PROJECT_BINARY_DIR} 0.01)
narrowfp_test_properties(fuzz peers)
