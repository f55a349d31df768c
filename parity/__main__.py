from parity.program import main

main()
