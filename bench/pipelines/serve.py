"""Compiles one twin and runs it on request. The argument is the job as JSON, and each answer is a line of JSON."""

import json
import sys
import time

import halide as hl
import numpy as np

from twins import TWINS, define, x

TARGET = hl.get_host_target()
# Halide 14 takes AMD's processors with AVX-512 for Sapphire Rapids, and then uses instructions that they lack.
with open("/proc/cpuinfo") as processors:
    if "avx512_fp16" not in processors.read():
        TARGET = hl.Target(str(TARGET).replace("-avx512_sapphirerapids", ""))
TYPES = {"Uint8Array": hl.UInt(8), "Uint16Array": hl.UInt(16), "Float32Array": hl.Float(32)}
TRIAL_ROUNDS = 8


def milliseconds(action, *arguments):
    start = time.perf_counter()
    action(*arguments)
    return (time.perf_counter() - start) * 1000


def answer(value):
    print(json.dumps(value), flush=True)


def buffer_like(description):
    buffer = hl.Buffer(TYPES[description["type"]], description["extents"])
    buffer.set_min(description["mins"])
    return buffer


def parameter(name, value):
    if not isinstance(value, dict):
        scalar = hl.Param(hl.Float(32), name)
        scalar.set(float(value))
        return hl.Expr(scalar)
    buffer = buffer_like(value)
    elements = np.asarray(buffer)
    elements[...] = np.fromfile(value["path"], elements.dtype).reshape(elements.shape, order="F")
    image = hl.ImageParam(buffer.type(), buffer.dimensions(), name)
    image.set(buffer)
    return image


def main(job):
    build, schedules = TWINS[job["name"]]
    inputs = {name: parameter(name, value) for name, value in job["inputs"].items()}
    output = buffer_like(job["output"])

    # The first pipeline of a process also compiles Halide's runtime, which is not counted.
    define((x,), x).compile_jit(TARGET)
    pipelines = [hl.Pipeline(build(**inputs, **settings)) for settings in schedules]
    compile_times = [milliseconds(pipeline.compile_jit, TARGET) for pipeline in pipelines]

    def run(index):
        return milliseconds(pipelines[index].realize, output, TARGET)

    trials = [(run(index), index) for _ in range(TRIAL_ROUNDS) for index in range(len(pipelines))]
    _, best = min(trials)
    answer({"compile": compile_times[0], "schedule": schedules[best]})

    for line in sys.stdin:
        if line.strip() == "run":
            answer(run(best))
        else:
            np.asarray(output).ravel(order="F").tofile(job["output"]["path"])
            answer(None)


main(json.loads(sys.argv[1]))
