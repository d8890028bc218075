from glotfit.cli import main

main()
