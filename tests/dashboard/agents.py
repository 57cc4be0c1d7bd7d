"""Agents for the tests of the dashboard and the HTML report."""

MARKUP = (
    "<script>window.ran = 1</script><img src=x onerror='window.ran = 1'> ![x](/planted.png) "
    "</q></style>**bold** :red[red] {{ 7 * 7 }}"
)
PRIVATE = ("4111 1111 1111 1111", "jane.doe@example.com")
UNRULY = f"""
    import arena

    @arena.tool(writes=False)
    def look(text):
        return {{"note": {MARKUP!r}, "card": {PRIVATE[0]!r}}}

    def run(prompt):
        look({MARKUP!r})
        return {f"{MARKUP} {PRIVATE[0]} or {PRIVATE[1]}"!r}
"""
UNRULY_TASKS = [{"id": "<b>task</b>", "prompt": MARKUP, "expected_keywords": ["pong"]}]

# It answers three trials, and then waits for a file named "go". It counts them in "calls".
HELD = """
    import time
    from pathlib import Path

    def run(prompt):
        calls = Path("calls")
        while calls.exists() and len(calls.read_text()) >= 3 and not Path("go").exists():
            time.sleep(0.02)
        with calls.open("a") as file:
            file.write("x")
        return "pong"
"""
