"""The bottom-up parsers: the chart, and shift-reduce."""
