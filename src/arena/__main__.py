from arena.cli.main import main

main(prog_name="arena")
