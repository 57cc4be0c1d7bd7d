"""The Streamlit dashboard. It only presents: the pictures are those of the HTML report."""
