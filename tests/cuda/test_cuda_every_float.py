from commands import run


def test_every_float_casts_as_on_the_cpu(gpu, build):
    # Eleven formats saturate, and eight of them can also overflow to a special code.
    assert run(build / "tests/bin/every_float").stdout == "19 casts of every float are equal\n"
