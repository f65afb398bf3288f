from farfield.app.cli import main

main()
