from lindley.cli import main

main()
