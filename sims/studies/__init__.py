"""Study files: a call of ``sims.run`` written as TOML."""
