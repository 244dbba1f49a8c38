"""`calibrate` on HANNA's five judges and 72 metrics, without the system `Human`."""

from support import data_folder

from storyeval.validation.calibration.api import calibrate


def main():
    hanna = data_folder() / "hanna"
    inputs = [hanna / "llm_ratings.csv", hanna / "metric_scores.csv"]
    result = calibrate(hanna / "human_ratings.csv", inputs, exclude_systems=["Human"])
    print("Pooled Kendall tau with people, averaged over the criteria; the predictor out of fold")
    for row in result.across_criteria:
        if (row.level, row.method) == ("pooled", "kendall"):
            print(f"{row.judge:12} {row.value:.3f} ({row.low:.3f} to {row.high:.3f})")


if __name__ == "__main__":
    main()
