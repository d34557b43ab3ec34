from fstlm.cli import main

main()
