"""Traces to trials.

An encoding (`otlp`, `jaeger`, `console`, `span_lists`, `langfuse`, `mlflow`, `langsmith`) gives spans, and `assembly`
sorts them into traces. `conventions` says what each span means, `tree` arranges a trace's activities, and
`timeline_builder` makes them a timeline. `reading` declares the format.
"""
