"""One run from start to report: it joins the engine, the store, the checks and the tracks."""
