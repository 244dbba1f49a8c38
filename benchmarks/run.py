"""Run the speed and memory benchmarks and print one table. `--all` adds the accuracy ones."""

import subprocess
import sys
from pathlib import Path

SPEED = ["metric_speed", "rank_speed", "judge_throughput", "scaling"]
ACCURACY = [
    *("continuity", "litbank", "metric_agreement", "ttcw_agreement", "authorship"),
    *("interval_coverage", "prediction_powered", "adaptive_pairing", "calibrate_hanna"),
]


def output_of(name):
    print(f"Running {name}.py", file=sys.stderr)
    script = Path(__file__).with_name(f"{name}.py")
    done = subprocess.run([sys.executable, script], capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{name}.py failed:\n{done.stderr}")
    return done.stdout


def main():
    print("| work | measured |\n|---|---|")
    for name in SPEED:
        for line in filter(None, output_of(name).splitlines()):
            work, _, measured = line.partition(": ")
            print(f"| {work} | {measured} |", flush=True)
    for name in ACCURACY if "--all" in sys.argv else ():
        print(f"\n## {name}\n\n{output_of(name)}")


if __name__ == "__main__":
    main()
