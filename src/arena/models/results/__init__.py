"""What is concluded: findings, reports, comparisons and hunts."""
