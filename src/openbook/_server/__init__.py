"""A book behind HTTP and MCP.

A request passes the `gate`, which says who is calling and bounds what they may send. A route then makes one call on
that caller's view, in one of the `lanes`. Nothing is imported here, so the PDF renderer's process starts quickly.
"""
