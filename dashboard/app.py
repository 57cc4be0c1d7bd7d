"""`streamlit run dashboard/app.py`. Streamlit reads .streamlit/config.toml beside this file."""

from arena.dashboard.app import main

main()
