# Copy to .github/workflows/. Each pull request is compared with the last good run on main.
# Set the repository variable ARENA_REPOSITORY to the owner/name of your copy of Arena.
# Set eval.runs_per_track to 35 or more: with fewer trials, an unchanged agent is inconclusive.
name: Reliability
on:
  pull_request:
  push:
    branches: [main]
permissions:
  contents: read
jobs:
  arena:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/checkout@v4
        with:
          repository: ${{ vars.ARENA_REPOSITORY }}
          path: .arena-source
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install Arena and the agent's dependencies
        run: pip install ./.arena-source -r requirements.txt
      - name: Fetch the baseline
        if: github.event_name == 'pull_request'
        uses: actions/cache/restore@v4
        with:
          path: baseline.json
          key: arena-baseline-${{ github.event.pull_request.base.sha }}
          restore-keys: arena-baseline-
      - name: Run
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
        run: |
          if [ -f baseline.json ]; then
            arena run --junit junit.xml --baseline baseline.json
          else
            echo "No baseline was used: only the gate applies." >> "$GITHUB_STEP_SUMMARY"
            arena run --junit junit.xml
          fi
      - name: Write the job summary
        if: always()
        # GitHub refuses a summary of over 1 MiB.
        run: |
          for report in reports/*.md; do
            if [ -f "$report" ]; then head -c 1000000 "$report" >> "$GITHUB_STEP_SUMMARY"; fi
          done
      - name: Keep the reports
        if: always()
        uses: actions/upload-artifact@v4
        with:
          name: arena-reports
          # Not the whole folder: the store in it is not masked.
          path: |
            reports/*.md
            reports/*.json
            junit.xml
      - name: Make this run the baseline
        if: github.event_name == 'push'
        run: cp reports/*.json baseline.json
      - uses: actions/cache/save@v4
        if: github.event_name == 'push'
        with:
          path: baseline.json
          key: arena-baseline-${{ github.sha }}
