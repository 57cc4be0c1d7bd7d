"""The pictures of a run, as HTML. The one-file report and the dashboard both show them."""
