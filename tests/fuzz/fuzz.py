"""Build a libFuzzer target for each reader under ASan and UBSan, and run one on each processor.

Usage: fuzz.py BUILD SECONDS [READER...]

Each gets SECONDS of processor time. Targets, corpora and any input that fails stay in
BUILD/fuzz/READER, and a later run goes on from there.
"""

import json
import os
import re
import resource
import struct
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import gguf
import numpy as np

ROOT = Path(__file__).resolve().parents[2]
LAUNCHER = os.environ.get("CMAKE_C_COMPILER_LAUNCHER", "").split()
COMPILER = ["clang-16", "-std=c11", "-D_GNU_SOURCE", "-g1", "-O1", f"-I{ROOT}/include"]
COMPILER += [f"-I{ROOT}/src", "-fsanitize=fuzzer,address,undefined", "-fno-sanitize-recover=all"]
# What reads a file or believes its sizes. The rest comes from the ordinary build.
INSTRUMENTED = ["io/*.c", "io/containers/*.c", "tensor/view.c", "format/text.c"]

FUZZED_FILES = {
    "safetensors": "in.safetensors",
    "index": "model.safetensors.index.json",
    "npy": "in.npy",
    "npz": "in.npz",
    "gguf": "in.gguf",
    "raw": "in.raw",
    "text": "in.txt",
}
NO_OPTIONS = bytes(3)
E4M3, E2M1, MXFP4, NVFP4 = 6, 15, 52, 54  # Numbers of nfp_format.


def compile_readers(build):
    folder = build / "fuzz/objects"
    folder.mkdir(parents=True, exist_ok=True)
    sources = [path for pattern in INSTRUMENTED for path in (ROOT / "src").glob(pattern)]
    objects = [folder / f"{source.parent.name}-{source.stem}.o" for source in sources]
    for source, output in zip(sources, objects, strict=True):
        subprocess.run([*LAUNCHER, *COMPILER, "-c", source, "-o", output], check=True)
    return objects


def link(build, reader, objects):
    folder = build / "fuzz" / reader
    (folder / "corpus").mkdir(parents=True, exist_ok=True)
    opened = "." if reader == "index" else FUZZED_FILES[reader]
    names = [f'-DFUZZED_FILE="{FUZZED_FILES[reader]}"', f'-DOPENED_PATH="{opened}"']
    libraries = [build / "lib/libnarrowfp.a", "-ljansson", "-lzip"]
    inputs = [ROOT / "tests/fuzz/reader.c", *objects, *libraries]
    subprocess.run([*COMPILER, *names, *inputs, "-o", folder / "target"], check=True)


def converted(build, folder, name, *flags):
    """Return the bytes of a small tensor as narrowfp writes it."""
    values = np.linspace(-3, 3, 128, dtype="<f4").tobytes()
    header = json.dumps({"l.weight": {"dtype": "F32", "shape": [2, 64], "data_offsets": [0, 512]}})
    source = folder / "source.bytes"
    source.write_bytes(struct.pack("<Q", len(header)) + header.encode() + values)
    command = [build / "bin/narrowfp", "convert", source, folder / name, *flags]
    subprocess.run(command, check=True)
    return (folder / name).read_bytes()


def without_metadata(data):
    end = 8 + int.from_bytes(data[:8], "little")
    header = json.loads(data[8:end])
    del header["__metadata__"]
    text = json.dumps(header).encode()
    return struct.pack("<Q", len(text)) + text + data[end:]


def safetensors_seeds(build, folder):
    ours = ["e2m3", "nvfp4 --to-layout nvidia", "mxfp4 --to-layout amd", "fp8_row"]
    others = ["nvfp4 modelopt", "nvfp4 compressed-tensors", "mxfp6_e2m3 quark", "mxfp4 gpt-oss"]
    for flags in ours:
        yield converted(build, folder, "seed.safetensors", "--to", *flags.split())
    for to, convention in map(str.split, [*others, "fp8_block deepseek"]):
        flags = ["--to", to, "--convention", convention]
        yield without_metadata(converted(build, folder, "seed.safetensors", *flags))


def index_seeds(build, folder):
    converted(build, folder, "a.safetensors", "--to", "mxfp4")
    shards = dict.fromkeys(["l.weight", "l.weight_scale"], "a.safetensors")
    yield json.dumps({"metadata": {"total_size": 68}, "weight_map": shards}).encode()


def npy_seeds(build, folder):
    yield converted(build, folder, "seed.npy", "--to", "e2m1")
    for version, dtype in [(1, ">f4"), (2, "V2"), (3, "<c8")]:
        with (folder / "seed.npy").open("wb") as file:
            array = np.zeros((2, 3, 4), dtype, order="F")
            np.lib.format.write_array(file, array, version=(version, 0))
        yield (folder / "seed.npy").read_bytes()


def npz_seeds(build, folder):
    yield converted(build, folder, "seed.npz", "--to", "nvfp4")
    np.savez_compressed(folder / "seed.npz", a=np.arange(40.0), b=np.eye(3, order="F"))
    yield (folder / "seed.npz").read_bytes()


def gguf_seeds(_build, folder):
    writer = gguf.GGUFWriter(folder / "seed.gguf", "llama")
    writer.add_array("tokens", ["a", "bc"])
    writer.add_custom_alignment(8)
    writer.add_tensor("h", np.ones((2, 3), np.float16))
    writer.add_tensor("n.scale", np.ones(1, np.float32))
    for name, kind, size in [("m", "MXFP4", 17), ("n.weight", "NVFP4", 36), ("q", "Q8_0", 34)]:
        blocks = np.ones((2, size), np.uint8)
        writer.add_tensor(name, blocks, raw_dtype=gguf.GGMLQuantizationType[kind])
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    yield (folder / "seed.gguf").read_bytes()


def seeds(build, reader):
    if reader == "raw":
        cases = [(64, E4M3, 0), (16, E2M1, 64 + 32), (17, MXFP4, 64 + 32), (22, NVFP4, 64 + 32)]
        return [bytes(range(size)) + bytes([to, shape, 0]) for size, to, shape in cases]
    if reader == "text":
        texts = ["\ufeffa;b\r\n1,5;2\r\n\r\n3;-inf", "tensor([[1., 2e3],\n [3, nan]], dtype=x)"]
        return [text.encode() + NO_OPTIONS for text in texts] + [
            b"0x38 0x7E\n" + bytes([E4M3, 0, 0])
        ]
    files = globals()[f"{reader}_seeds"](build, build / "fuzz" / reader)
    return [file + NO_OPTIONS for file in files]


def processor_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def fuzz(build, reader, seconds):
    """Run a target until it has had `seconds` of processor time. Return that and its executions."""
    folder = build / "fuzz" / reader
    for number, seed in enumerate(seeds(build, reader)):
        (folder / f"corpus/seed-{number}").write_bytes(seed)
    limits = ["-max_len=4096", "-timeout=60", "-malloc_limit_mb=64", "-print_final_stats=1"]
    start, executions = processor_seconds(), 0
    while (left := seconds - (processor_seconds() - start)) > 0:
        length = ["-runs=2000", "-seed=1"] if left < 1 else [f"-max_total_time={int(left)}"]
        command = ["./target", "corpus", *length, *limits]
        done = subprocess.run(command, cwd=folder, capture_output=True, check=False)
        log = done.stderr.decode(errors="replace")
        if done.returncode != 0:
            raise SystemExit(f"{log[-6000:]}\nThe {reader} reader failed on an input in {folder}")
        executions += int(re.search(r"number_of_executed_units: (\d+)", log)[1])
    return processor_seconds() - start, executions


def link_and_fuzz(build, objects, seconds, reader):
    link(build, reader, objects)
    spent, executions = fuzz(build, reader, seconds)
    print(f"{reader}: {executions:,} executions in {spent:.0f} s of processor time", flush=True)


def main(build, seconds, *readers):
    build = Path(build).resolve()
    job = partial(link_and_fuzz, build, compile_readers(build), float(seconds))
    with ProcessPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(job, readers or FUZZED_FILES))


if __name__ == "__main__":
    main(*sys.argv[1:])
