from reliable_agent.cli import main

if __name__ == "__main__":
    main(prog_name="python -m reliable_agent")
