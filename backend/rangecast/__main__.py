from rangecast.cli.main import main

main()
