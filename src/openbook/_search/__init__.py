"""From a question to hits: keyword and vector search within a scope, fused, then reranked."""
