"""What is concluded: verdicts, findings, reports, comparisons and hunts."""
