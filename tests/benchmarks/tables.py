"""The Markdown tables that the benchmarks print."""


def print_table(heading, rows):
    for cells in (heading, ["---"] * len(heading), *rows):
        print("|", " | ".join(map(str, cells)), "|", flush=True)
