"""`calibrate` on HANNA's five judges and 72 metrics, without the system `Human`."""

import storyeval


def main():
    inputs = ["dataset:hanna/judges", "dataset:hanna/metrics"]
    result = storyeval.calibrate("dataset:hanna", inputs, exclude_systems=["Human"])
    print("Pooled Kendall tau with people, averaged over the criteria; the predictor out of fold")
    for row in result.across_criteria:
        if (row.level, row.method) == ("pooled", "kendall"):
            print(f"{row.judge:12} {row.value:.3f} ({row.low:.3f} to {row.high:.3f})")


if __name__ == "__main__":
    main()
