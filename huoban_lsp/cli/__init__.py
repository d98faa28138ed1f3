"""The command line. Nothing here imports the language server until it is asked for."""
