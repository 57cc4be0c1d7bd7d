"""What `arena dashboard` has Streamlit serve. Streamlit finds `app` by reading this file."""

import streamlit as st

from arena.dashboard.server import app_options

app = st.App(**app_options())
