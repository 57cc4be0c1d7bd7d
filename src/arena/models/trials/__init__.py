"""What is planned and recorded: trials, their events, and histories."""
