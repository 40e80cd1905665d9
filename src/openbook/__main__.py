from openbook._cli import main

main()
