from afterquake.cli import main

main()
