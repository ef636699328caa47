"""Reports as text, JSON, Markdown and HTML.

`results.load_results(run)` adds a run up, and `summary.summarize(*results)` brings runs together,
for `text.render_text`, `document.report_document` and the other formats to show.
"""
