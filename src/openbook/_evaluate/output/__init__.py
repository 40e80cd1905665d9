"""Results as files, tables and charts."""
