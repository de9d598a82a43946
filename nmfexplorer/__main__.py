from nmfexplorer.cli import main

main()
