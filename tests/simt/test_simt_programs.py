"""Whole programs on the runtime: under the sanitizers, and when they die."""

import resource
import signal

import numpy as np
import planted
import pytest

resource.setrlimit(resource.RLIMIT_CORE, (0, resource.getrlimit(resource.RLIMIT_CORE)[1]))


@pytest.fixture(scope="module")
def program(build, tmp_path_factory):
    return planted.compile_against(build, tmp_path_factory.mktemp("plain") / "a", "gcc", "-O2")


def test_mistakes_are_reported(program):
    planted.check_runtime(program)


def test_a_write_past_shared_memory_harms_nothing(program):
    planted.check_correct(program, "far-past-shared")


def test_address_sanitizer(build, tmp_path):
    flags = ("-O1", "-fsanitize=address")
    planted.check_address_sanitizer(planted.compile_against(build, tmp_path / "a", "gcc", *flags))


def test_thread_sanitizer(build, tmp_path):
    flags = ("-O1", "-fsanitize=thread")
    planted.check_thread_sanitizer(planted.compile_against(build, tmp_path / "a", "gcc", *flags))


def test_a_crash_inside_libc_ends_the_process(program):
    done = planted.run(program, "libc")
    planted.check_report(done, "illegal memory access", "libc")
    assert done.returncode == -signal.SIGSEGV


@pytest.mark.parametrize(("mistake", "ending"), [("crash", "SIGSEGV"), ("barriers", "SIGABRT")])
def test_a_mistake_can_end_the_process(program, mistake, ending):
    done = planted.run(program, mistake, NARROWFP_ON_FAULT="abort")
    planted.check_report(done, planted.REPORTS[mistake], mistake)
    assert done.stderr.count("narrowfp:") == 1
    assert done.returncode == -signal.Signals[ending]


@pytest.mark.parametrize("variable", ["ON_FAULT", "WAVE_SIZE", "STACK_KIB"])
def test_a_mistyped_variable_is_named(build, variable):
    name = f"NARROWFP_{variable}"
    done = planted.run([build / "examples/bin/c_kernel_softmax"], **{name: "64k"})
    assert (done.returncode, done.stdout) == (1, "")
    assert f"{name} is '64k'; expected" in done.stderr


def test_without_debug_information_the_remedy_is_given(build, tmp_path):
    done = planted.run(planted.compile_against(build, tmp_path / "a", "gcc", "-g0"), "crash")
    assert planted.CULPRIT in done.stderr
    assert "build with -g" in done.stderr


@pytest.mark.parametrize("wave_size", ["32", "64"])
def test_the_example_in_c(build, wave_size):
    done = planted.run([build / "examples/bin/c_kernel_softmax"], NARROWFP_WAVE_SIZE=wave_size)
    logits = np.outer(np.arange(1, 5), np.arange(1000)) / 64
    expected = np.exp(logits[:, -1]) / np.exp(logits).sum(axis=1)
    printed = [float(line.split()[-1]) for line in done.stdout.splitlines()]
    assert printed == pytest.approx(expected, abs=1e-6)
