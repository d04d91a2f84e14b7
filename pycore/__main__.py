from pycore.cli.main import main

main()
