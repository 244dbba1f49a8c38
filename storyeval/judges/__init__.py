"""LLM judges: rubrics, the questions that they put, and the rows that the replies become."""
