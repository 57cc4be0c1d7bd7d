"""`streamlit run dashboard/app.py`. Streamlit reads .streamlit/config.toml beside this file."""

import streamlit as st

from arena.dashboard.server import app_options

app = st.App(**app_options())
