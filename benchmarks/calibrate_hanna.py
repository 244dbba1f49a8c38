"""`calibrate` on HANNA's five judges and 72 metrics, without the system `Human`."""

from support import data_folder

from storyeval.core import Context
from storyeval.validation.calibration.api import fit_calibration
from storyeval.validation.options import CalibrateOptions


def main():
    hanna = data_folder() / "hanna"
    inputs = [hanna / "llm_ratings.csv", hanna / "metric_scores.csv"]
    options = CalibrateOptions(exclude_systems=["Human"])
    result = fit_calibration(hanna / "human_ratings.csv", inputs, options, Context())
    print("Pooled Kendall tau with people, averaged over the criteria; the predictor out of fold")
    for row in result.across_criteria:
        if (row.level, row.method) == ("pooled", "kendall"):
            print(f"{row.judge:12} {row.value:.3f} ({row.low:.3f} to {row.high:.3f})")


if __name__ == "__main__":
    main()
