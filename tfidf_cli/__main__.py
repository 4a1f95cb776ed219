from tfidf_cli.cli.main import main

main()
