"""The agents that come with the scorecard. None of them sees what a case expects."""
