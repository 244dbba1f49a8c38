"""The sections of a run's report that come from `score`."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from storyeval.metrics.result import LOOPING_SHARE, MetricInfo, ScoreResult, StoryScores
from storyeval.reports.plots import PlotPoint, interval_plot
from storyeval.reports.table import decimals

_HABITS = (("overused_phrases", "Phrases", 8), ("overused_names", "Names", 4))
"""A metric, its heading, and how many of a system's are shown."""


class ScoreView:
    """`order` names the systems that come first. `texts` has each story's text, by id."""

    loop_share = LOOPING_SHARE

    def __init__(self, result: ScoreResult, texts: Mapping[str, str], order: Sequence[str]) -> None:
        self.result, self._texts = result, texts
        self.systems = sorted(
            result.system_scores,
            key=lambda row: order.index(row.system) if row.system in order else len(order),
        )
        self.metrics = result.metrics_with_values
        self.outliers = {(m.name, name) for m in self.metrics for name in result.clearly_worse(m)}
        self.habits = [h for h in _HABITS if any(row.habits.get(h[0]) for row in self.systems)]

    def places(self, metric: MetricInfo) -> int:
        return decimals(row.means[metric.name] for row in self.systems)

    def plots(self) -> Iterator[tuple[MetricInfo, str]]:
        """The distribution of each metric that varies."""
        # Only the first few plots show unasked: length, then the metrics that set a system apart.
        telling = {"words", *(name for name, _ in self.outliers)}
        for metric in sorted(self.metrics, key=lambda metric: metric.name not in telling):
            name, values = metric.name, defaultdict(list)
            for story in self.result.story_scores:
                if (value := story.values[name]) is not None:
                    values[story.system].append(value)
            if len({value for own in values.values() for value in own}) > 1:
                rows = ((row.system, row.means[name], row.intervals[name]) for row in self.systems)
                points = [PlotPoint(who, mean, i.low, i.high, values[who]) for who, mean, i in rows]
                yield metric, interval_plot(points, f"{name} by system")

    def repeats(self, story: StoryScores, width: int) -> list[tuple[int, int]]:
        """Where the story's repeats fall on a strip of this width, with neighbours merged."""
        length = len(self._texts[story.id])
        stretches: list[tuple[int, int]] = []
        for repeat in story.evidence["repeated_share"]:
            start, end = (round(edge * width / length) for edge in (repeat.start, repeat.end))
            if stretches and start <= stretches[-1][1]:
                start = stretches.pop()[0]
            stretches.append((start, end))
        return [(start, end) for start, end in stretches if start < end]
