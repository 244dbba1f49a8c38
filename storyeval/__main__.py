from storyeval.cli import main

main()
