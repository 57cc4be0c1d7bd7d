"""One typed reading of a history, in which each fact has its source. Checks read only this."""
