"""The structure of a stored text, as offsets into it: sections, paragraphs, lists, code and tables."""
