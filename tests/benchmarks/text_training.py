"""The short fits on five images of each domain: `auto`'s quick fit, and the adapter of `measures`."""

from paarvai import textfind
from paarvai.core.metrics import compute_pooled_f1
from tests.benchmarks.tables import print_table
from tests.benchmarks.text_scoring import DOMAINS, read_domain, run_benchmark, time_call
from tests.textfind.scoring import count_boxes, count_pixels

IMAGE_COUNT = 5


def score_model(model, examples):
    """Return the box H-mean and the pooled pixel F1."""
    pairs = [(model.find(example.image), example) for example in examples]
    return [compute_pooled_f1([count(*pair) for pair in pairs]) for count in (count_boxes, count_pixels)]


def measure_fit(directory, method, domain):
    training, test = (
        read_domain(directory, domain, "train", IMAGE_COUNT),
        read_domain(directory, domain, "test"),
    )
    model, seconds = time_call(textfind.train, method, training, effort=textfind.QUICK_EFFORT)
    changes = zip(score_model(textfind.load_pretrained(method), test), score_model(model, test), strict=True)
    return [method, domain, *(f"{before:.3f} → {after:.3f}" for before, after in changes), f"{seconds:.1f}"]


def main(directory):
    rows = (measure_fit(directory, method, domain) for method in ("measures", "auto") for domain in DOMAINS)
    print_table(["Method", f"Domain, {IMAGE_COUNT} images", "Box H-mean", "Pooled pixel F1", "CPU s"], rows)


if __name__ == "__main__":
    run_benchmark(main)
