"""Arena's own calls to a hosted model: the judge and the paraphraser."""
