"""A report as HTML and as Markdown. The PDF is laid out from the same HTML, in `ui/report`."""
