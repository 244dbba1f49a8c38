"""The reference story generators.

A system is one function from a `GenerationContext` and its options to a `Manuscript`. It is
straight-line code: it asks its agents by role, and the model layer caches, batches and resumes the
calls. So a prompt may depend only on the input and on earlier replies.
"""
