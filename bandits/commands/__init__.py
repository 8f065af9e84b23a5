"""The bandit family's subcommands."""
