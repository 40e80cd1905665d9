"""What a planner may do. Each step stays inside the asker's scope."""
