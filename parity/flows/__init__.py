"""The pipeline, put together once for each task: options in, a report out."""
