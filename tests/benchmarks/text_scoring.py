"""Data loading, timing and formatting for the text detection benchmarks."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
from threadpoolctl import threadpool_limits

from paarvai.core.metrics import compute_mean_f1, compute_pooled_f1
from paarvai.core.shapes import Shape
from paarvai.core.threads import set_job_limit
from paarvai.imaging.decode import decode
from paarvai.imaging.resize import get_size
from paarvai.textfind import Example

DOMAINS = ("manuscript", "plates", "faded")


def run_benchmark(benchmark):
    """Call `benchmark` on one thread, with the directory that holds `train`, `test` and `domains`."""
    set_job_limit(1)
    cv2.setNumThreads(1)
    with threadpool_limits(1):
        benchmark(Path(sys.argv[1]) / "text")


def read_labelme_example(image_path):
    image, labels = decode(image_path), json.loads(image_path.with_suffix(".json").read_bytes())
    shapes = [
        Shape("polygon", shape["label"], tuple(map(tuple, shape["points"]))) for shape in labels["shapes"]
    ]
    return Example.from_shapes(image, shapes, get_size(image), done=True)


def read_domain(directory, domain, split, count=None):
    """Return the first `count` examples, by name, of a domain's "train" or "test" `split`."""
    return [
        read_labelme_example(path)
        for path in sorted((directory / "domains" / domain / split).glob("*.jpg"))[:count]
    ]


def time_call(function, *arguments, **keywords):
    """Return the result of `function`, and its CPU seconds."""
    start = time.process_time()
    return function(*arguments, **keywords), time.process_time() - start


def time_python(*arguments, store=None):
    """Run Python with `arguments`. Return its stdout, CPU seconds (children included) and peak RSS in GB."""
    environment = os.environ | ({"PAARVAI_STORE": str(store)} if store else {})
    with tempfile.TemporaryFile("w+") as output:
        process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=output, env=environment)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, process.args)
        output.seek(0)
        return output.read(), usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e9


def time_paarvai(store, *arguments):
    """Run the `paarvai` command in the workspace `store`, and return what `time_python` does."""
    return time_python("-c", "from paarvai.cli.main import main; main()", *arguments, store=store)


def format_f1_scores(counts):
    return f"{compute_pooled_f1(counts):.3f} / {compute_mean_f1(counts):.3f}"
