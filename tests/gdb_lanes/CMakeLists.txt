set(files test_lane_commands.py test_lane_stops.py test_lanes_hip.py test_lane_docs.py)
narrowfp_python_test(gdb_lanes ${files} LABEL plain)

narrowfp_python_test(gdb_lanes_newest ${files} LABEL peers)
set_property(TEST gdb_lanes_newest APPEND PROPERTY ENVIRONMENT NARROWFP_TEST_GDB=$ENV{CONDA_ENVS}/gdb/bin/gdb)
