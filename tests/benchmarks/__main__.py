"""Rerun the benchmarks, with their baselines, and write their figures into the docs.

    python -m tests.benchmarks DATA [NAME...]

A page of docs/ holds a benchmark's output between `<!-- benchmark: NAME OPTIONS -->` and
`<!-- /benchmark -->`. The benchmark is `python -m tests.benchmarks.NAME DATA OPTIONS`, and prints Markdown.
"""

import re
import shlex
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
BENCHMARK_BLOCK = re.compile(r"(<!-- benchmark: (.+?) -->\n).*?(<!-- /benchmark -->)", re.DOTALL)


def rerun_benchmarks(data, selected_names):
    failed = []
    for page in sorted(ROOT.glob("docs/**/*.md")):
        for opening, call, closing in BENCHMARK_BLOCK.findall(page.read_text()):
            name, *options = shlex.split(call)
            if selected_names and name not in selected_names and call not in selected_names:
                continue
            print(f"{page.name}: {call}", file=sys.stderr)
            command = [sys.executable, "-m", f"tests.benchmarks.{name}", data, *options]
            run = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, text=True)
            print(run.stdout)
            if run.returncode:
                failed.append(call)
                continue
            before, _, rest = page.read_text().partition(opening)
            page.write_text(f"{before}{opening}{run.stdout.strip()}\n{closing}{rest.partition(closing)[2]}")
    return f"These failed, and keep their old figures: {', '.join(failed)}" if failed else 0


if __name__ == "__main__":
    sys.exit(rerun_benchmarks(Path(sys.argv[1]).resolve(), sys.argv[2:]) if sys.argv[1:] else __doc__)
