"""From hits to a cited answer or a refusal."""
