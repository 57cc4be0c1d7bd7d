"""What a text means, as closed questions that are answered yes, no or unsure."""
