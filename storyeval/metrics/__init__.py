"""`score`: numbers computed from a story's text, its prompt and its reference.

    api, options, result    the entry points, their options and ScoreResult
    metric                  Metric, the declaration of one metric
    sample                  Sample, one story with its words, sentences and trigrams
    registry                the list of built-in metrics, and `register_metric` for users' own
    compute, pool           running metrics over a corpus, with caching and worker processes
    summary                 each system's means and intervals, and the result's notes
    timing                  estimates of how long scoring takes
    soundness               the text-quality term of `reward`

The other modules each hold a family of metrics. To add a built-in metric:

1. Write a function of a Sample and declare it in the METRICS of the module where it fits:

       def questions(sample: Sample) -> Value:
           spans = sentence_spans(sample.text, sample.paragraphs)
           asked = sum("?" in span.of(sample.text) for span in spans)
           return share(asked, len(spans), "sentences")

       METRICS = (..., Metric("questions", "Share of sentences that ask", questions))

   A Sample has offsets and hashes; `sentence_spans` and other splitters are in `storyeval.text`.
   Return NotApplicable where the value is undefined, or Located to point at passages.
   For a metric that compares stories with each other, follow `inter_repetition`.
2. If the module is new, add its METRICS to `registry.built_in`.
3. At the top of the repository, write its card, metrics/NAME.md, and link it in metrics/README.md.
4. Test it in tests/metrics. Its name is a new JSON key, so record that:

       STORYEVAL_PROMISE=1 pytest tests/test_promises.py

The command line, the cache and the reports need no change: they read the declaration.
"""
