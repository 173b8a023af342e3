from fraudlang.cli import main

main()
